"""Forecasters: arrays in, arrays out. docs/models.md describes them."""
