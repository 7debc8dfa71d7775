"""The default recipe's reading of headlines: who is named, in what words, and to what effect."""
