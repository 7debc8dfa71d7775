"""The DuckDB warehouse: schema, writing, publishing, the calendar and the model registry."""
