"""Outcomes, scores, pairwise answers and their evaluation, for investors' posts."""
