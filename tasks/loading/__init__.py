"""Checking rows and loading them into the warehouse, from files and from the spool."""
