CREATE TABLE features (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    preview BOOLEAN NOT NULL,
    range_1 FLOAT,
    range_2 FLOAT,
    range_5 FLOAT,
    range_10 FLOAT,
    range_22 FLOAT,
    range_66 FLOAT,
    range_250 FLOAT,
    return_1 FLOAT,
    return_5 FLOAT,
    return_22 FLOAT,
    return_66 FLOAT,
    gap_1 FLOAT,
    gap_5 FLOAT,
    gap_22 FLOAT,
    gap_250 FLOAT,
    intraday_1 FLOAT,
    intraday_5 FLOAT,
    volume_1 FLOAT,
    volume_5 FLOAT,
    size_1 FLOAT,
    size_5 FLOAT,
    trend_1 FLOAT,
    trend_5 FLOAT,
    trend_22 FLOAT,
    close_location FLOAT,
    volume_quarter_ago FLOAT,
    volume_year_ago FLOAT,
    market_range_1 FLOAT,
    market_trend_1 FLOAT,
    market_range_5 FLOAT,
    market_trend_5 FLOAT,
    market_volume_1 FLOAT,
    market_close_location FLOAT,
    beta FLOAT,
    gap_beta FLOAT,
    log_hours_open FLOAT,
    log_hours_closed FLOAT,
    overnight_stories FLOAT,
    overnight_surprise FLOAT,
    market_overnight_surprise FLOAT,
    daytime_stories FLOAT,
    daytime_surprise FLOAT,
    market_daytime_surprise FLOAT
);
COMMENT ON TABLE features IS 'What every model reads of prices and of the amount of news, as known at the cutoff. Null where history is too short.';
COMMENT ON COLUMN features.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN features.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN features.preview IS 'Built before the cutoff, so a later run replaces the row.';
COMMENT ON COLUMN features.range_1 IS 'Mean log range on the last day.';
COMMENT ON COLUMN features.range_2 IS 'Mean log range over the last 2 days.';
COMMENT ON COLUMN features.range_5 IS 'Mean log range over the last 5 days.';
COMMENT ON COLUMN features.range_10 IS 'Mean log range over the last 10 days.';
COMMENT ON COLUMN features.range_22 IS 'Mean log range over the last 22 days.';
COMMENT ON COLUMN features.range_66 IS 'Mean log range over the last 66 days.';
COMMENT ON COLUMN features.range_250 IS 'Mean log range over the last 250 days.';
COMMENT ON COLUMN features.return_1 IS 'Mean close-to-close return against the universe, in usual moves, on the last day.';
COMMENT ON COLUMN features.return_5 IS 'Mean close-to-close return against the universe, in usual moves, over the last 5 days.';
COMMENT ON COLUMN features.return_22 IS 'Mean close-to-close return against the universe, in usual moves, over the last 22 days.';
COMMENT ON COLUMN features.return_66 IS 'Mean close-to-close return against the universe, in usual moves, over the last 66 days.';
COMMENT ON COLUMN features.gap_1 IS 'Mean gap against the universe, in usual gaps, on the last day.';
COMMENT ON COLUMN features.gap_5 IS 'Mean gap against the universe, in usual gaps, over the last 5 days.';
COMMENT ON COLUMN features.gap_22 IS 'Mean gap against the universe, in usual gaps, over the last 22 days.';
COMMENT ON COLUMN features.gap_250 IS 'Mean gap against the universe, in usual gaps, over the last 250 days.';
COMMENT ON COLUMN features.intraday_1 IS 'Mean open-to-close return against the universe, in usual moves, on the last day.';
COMMENT ON COLUMN features.intraday_5 IS 'Mean open-to-close return against the universe, in usual moves, over the last 5 days.';
COMMENT ON COLUMN features.volume_1 IS 'Log volume less its 22-day mean on the last day.';
COMMENT ON COLUMN features.volume_5 IS 'Log volume less its 22-day mean over the last 5 days.';
COMMENT ON COLUMN features.size_1 IS 'Log size of the close-to-close move, less range_22, on the last day.';
COMMENT ON COLUMN features.size_5 IS 'Log size of the close-to-close move, less range_22, over the last 5 days.';
COMMENT ON COLUMN features.trend_1 IS 'Mean close-to-close return, in usual ranges, on the last day.';
COMMENT ON COLUMN features.trend_5 IS 'Mean close-to-close return, in usual ranges, over the last 5 days.';
COMMENT ON COLUMN features.trend_22 IS 'Mean close-to-close return, in usual ranges, over the last 22 days.';
COMMENT ON COLUMN features.close_location IS 'Where the last close lay in its range, from -0.5 (the low) to 0.5.';
COMMENT ON COLUMN features.volume_quarter_ago IS 'Unusual volume around this day a quarter ago, a sign of earnings.';
COMMENT ON COLUMN features.volume_year_ago IS 'Unusual volume around this day a year ago.';
COMMENT ON COLUMN features.market_range_1 IS 'Log range of the universe, less range_22, on the last day.';
COMMENT ON COLUMN features.market_trend_1 IS 'Mean trend of the universe on the last day.';
COMMENT ON COLUMN features.market_range_5 IS 'Log range of the universe, less range_22, over the last 5 days.';
COMMENT ON COLUMN features.market_trend_5 IS 'Mean trend of the universe over the last 5 days.';
COMMENT ON COLUMN features.market_volume_1 IS 'Log volume of the universe, less its 22-day mean, on the last day.';
COMMENT ON COLUMN features.market_close_location IS 'Mean close_location of the universe.';
COMMENT ON COLUMN features.beta IS 'Sensitivity of daily returns to those of the universe over 126 days, less one.';
COMMENT ON COLUMN features.gap_beta IS 'The same for overnight gaps.';
COMMENT ON COLUMN features.log_hours_open IS 'Log of the hours that the exchange is open on this day.';
COMMENT ON COLUMN features.log_hours_closed IS 'Log of the hours from the last close to this open.';
COMMENT ON COLUMN features.overnight_stories IS 'Log of one plus the stories published between the last close and the cutoff.';
COMMENT ON COLUMN features.overnight_surprise IS 'overnight_stories less its 22-day mean, and less market_overnight_surprise.';
COMMENT ON COLUMN features.market_overnight_surprise IS 'Mean over the universe of overnight_stories less its 22-day mean.';
COMMENT ON COLUMN features.daytime_stories IS 'Log of one plus the stories published between the last cutoff and the last close.';
COMMENT ON COLUMN features.daytime_surprise IS 'daytime_stories less its 22-day mean, and less market_daytime_surprise.';
COMMENT ON COLUMN features.market_daytime_surprise IS 'Mean over the universe of daytime_stories less its 22-day mean.';

CREATE TABLE labels (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    target VARCHAR NOT NULL,
    horizon INTEGER NOT NULL,
    value DOUBLE NOT NULL
);
COMMENT ON TABLE labels IS 'What the models predict, added as it matures and never changed. A day with no volume has none.';
COMMENT ON COLUMN labels.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN labels.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN labels.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN labels.horizon IS 'Trading days that a return spans; 1 for the other targets.';
COMMENT ON COLUMN labels.value IS 'A log return, less the mean of a universe of 20 or more; for volatility, ln(ln(high / low)).';

CREATE TABLE forecasts (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    target VARCHAR NOT NULL,
    horizon INTEGER NOT NULL,
    model_id VARCHAR NOT NULL,
    value DOUBLE NOT NULL CHECK (isfinite(value)),
    realised DOUBLE,
    made_at TIMESTAMPTZ NOT NULL,
    preview BOOLEAN NOT NULL,
    replayed BOOLEAN NOT NULL
);
COMMENT ON TABLE forecasts IS 'One forecast for each ticker, day, target and horizon.';
COMMENT ON COLUMN forecasts.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN forecasts.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN forecasts.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN forecasts.horizon IS 'Trading days that a return spans; 1 for the other targets.';
COMMENT ON COLUMN forecasts.model_id IS 'The model that made it; joins to models.';
COMMENT ON COLUMN forecasts.value IS 'The forecast, in the units of labels.';
COMMENT ON COLUMN forecasts.realised IS 'The label, once it has matured. It never changes.';
COMMENT ON COLUMN forecasts.made_at IS 'When it was made.';
COMMENT ON COLUMN forecasts.preview IS 'Made before the cutoff, so a later run replaces it.';
COMMENT ON COLUMN forecasts.replayed IS 'Made after the open, so it is no part of the live track record.';

CREATE TABLE forecast_baselines (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    target VARCHAR NOT NULL,
    baseline VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);
COMMENT ON TABLE forecast_baselines IS 'What the baselines said beside each forecast.';
COMMENT ON COLUMN forecast_baselines.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN forecast_baselines.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN forecast_baselines.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN forecast_baselines.baseline IS 'zero, persistence or har.';
COMMENT ON COLUMN forecast_baselines.value IS 'Its forecast.';

CREATE TABLE forecast_drivers (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    target VARCHAR NOT NULL,
    text_id BIGINT NOT NULL,
    weight DOUBLE NOT NULL
);
COMMENT ON TABLE forecast_drivers IS 'The stories of the day that weighed most in each forecast, up to five.';
COMMENT ON COLUMN forecast_drivers.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN forecast_drivers.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN forecast_drivers.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN forecast_drivers.text_id IS 'The story; joins to news.';
COMMENT ON COLUMN forecast_drivers.weight IS 'The forecast, less what it would have been without the story.';

CREATE TABLE backtests (
    backtest_id VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    horizon INTEGER NOT NULL,
    value DOUBLE NOT NULL CHECK (isfinite(value)),
    realised DOUBLE
);
COMMENT ON TABLE backtests IS 'Walk-forward forecasts.';
COMMENT ON COLUMN backtests.backtest_id IS 'Identifies the backtest: the same data and settings give the same id.';
COMMENT ON COLUMN backtests.model IS 'The recipe as it was named (default, price-only, ...), or a baseline: zero, persistence, har.';
COMMENT ON COLUMN backtests.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN backtests.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN backtests.day IS 'The trading day that is forecast.';
COMMENT ON COLUMN backtests.horizon IS 'Trading days that a return spans; 1 for the other targets.';
COMMENT ON COLUMN backtests.value IS 'The forecast, from what was known at the cutoff.';
COMMENT ON COLUMN backtests.realised IS 'The label; null if there is none, or it had not matured.';

CREATE TABLE backtest_scores (
    backtest_id VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);
COMMENT ON TABLE backtest_scores IS 'The figures of each backtest, one a row.';
COMMENT ON COLUMN backtest_scores.backtest_id IS 'Identifies the backtest: the same data and settings give the same id.';
COMMENT ON COLUMN backtest_scores.model IS 'The recipe as it was named (default, price-only, ...), or a baseline: zero, persistence, har.';
COMMENT ON COLUMN backtest_scores.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN backtest_scores.measure IS 'The name of the figure, as in the report.';
COMMENT ON COLUMN backtest_scores.value IS 'The figure.';

CREATE TABLE backtest_verdicts (
    backtest_id VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    made_at TIMESTAMPTZ NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    text_helps BOOLEAN NOT NULL,
    verdict VARCHAR NOT NULL,
    report VARCHAR NOT NULL
);
COMMENT ON TABLE backtest_verdicts IS 'Whether the text helped, in words.';
COMMENT ON COLUMN backtest_verdicts.backtest_id IS 'Identifies the backtest: the same data and settings give the same id.';
COMMENT ON COLUMN backtest_verdicts.target IS 'return, volatility or gap. The gap is not tradable.';
COMMENT ON COLUMN backtest_verdicts.made_at IS 'When the backtest finished.';
COMMENT ON COLUMN backtest_verdicts.first_day IS 'The first day forecast.';
COMMENT ON COLUMN backtest_verdicts.last_day IS 'The last day forecast.';
COMMENT ON COLUMN backtest_verdicts.text_helps IS 'Whether a text model beat price-only, allowing for the number tried.';
COMMENT ON COLUMN backtest_verdicts.verdict IS 'The verdict, with its figures.';
COMMENT ON COLUMN backtest_verdicts.report IS 'The HTML report, relative to the home.';

-- What the forecast step last read for each day, so that a repeat of it has nothing to do.
CREATE TABLE internal.forecast_steps (
    day DATE PRIMARY KEY,
    digest VARCHAR NOT NULL,
    notes VARCHAR[] NOT NULL,
    problems VARCHAR[] NOT NULL
);
