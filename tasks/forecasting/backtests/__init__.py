"""Backtests: what was asked, the resumable walk, and the rows and report that it leaves."""
