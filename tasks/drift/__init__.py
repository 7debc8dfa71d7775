"""Watches feeds, markets and models, and raises one alert for each incident."""
