"""Encoders, forecasters, rankers and their evaluation: arrays and frames in and out."""
