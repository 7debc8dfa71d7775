"""Training, forecasting and backtesting over the warehouse."""
