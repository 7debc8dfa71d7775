"""Scores change in feeds, markets and forecasts against their own past, and groups the alarms."""
