"""Encodes stored texts once each, and keeps the vectors as immutable Parquet files."""
