"""Runs functions of `models` in this process or on the workers of the `gpu` pool."""

from tasks.pool.pool import Arrays, Pool

__all__ = ["Arrays", "Pool"]
