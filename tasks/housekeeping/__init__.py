"""The record of runs, and clearing out what is no longer needed."""
