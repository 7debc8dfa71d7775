"""Rankers and pairwise models for investors' posts, after the FinNLP-2022 ERAI tasks."""
