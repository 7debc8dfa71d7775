"""Self-contained HTML pages, and the morning report."""
