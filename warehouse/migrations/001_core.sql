CREATE SCHEMA internal;

CREATE TABLE internal.meta (key VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);

CREATE TABLE sessions (
    day DATE NOT NULL,
    ordinal INTEGER NOT NULL,
    open_at TIMESTAMPTZ NOT NULL,
    close_at TIMESTAMPTZ NOT NULL,
    cutoff_at TIMESTAMPTZ NOT NULL
);
COMMENT ON TABLE sessions IS 'The trading days of the exchange.';
COMMENT ON COLUMN sessions.day IS 'Trading day, in the time zone of the exchange.';
COMMENT ON COLUMN sessions.ordinal IS 'Rises by one from each trading day to the next.';
COMMENT ON COLUMN sessions.open_at IS 'When trading opens.';
COMMENT ON COLUMN sessions.close_at IS 'When trading closes; earlier on half days.';
COMMENT ON COLUMN sessions.cutoff_at IS 'The forecast for this day sees text published up to and at this instant.';

-- The large tables have no key indexes, which would cost more than the loads that they guard.
CREATE TABLE prices (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    open DOUBLE NOT NULL,
    high DOUBLE NOT NULL,
    low DOUBLE NOT NULL,
    close DOUBLE NOT NULL,
    adj_close DOUBLE NOT NULL,
    volume DOUBLE,
    source VARCHAR,
    first_seen_at TIMESTAMPTZ
);
COMMENT ON TABLE prices IS 'One split-adjusted bar for each ticker and finished trading day.';
COMMENT ON COLUMN prices.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN prices.day IS 'Trading day.';
COMMENT ON COLUMN prices.open IS 'Opening price, adjusted for splits.';
COMMENT ON COLUMN prices.high IS 'Highest price, adjusted for splits.';
COMMENT ON COLUMN prices.low IS 'Lowest price, adjusted for splits.';
COMMENT ON COLUMN prices.close IS 'Closing price, adjusted for splits.';
COMMENT ON COLUMN prices.adj_close IS 'Closing price, adjusted for splits and dividends.';
COMMENT ON COLUMN prices.volume IS 'Shares traded, adjusted for splits.';
COMMENT ON COLUMN prices.source IS 'The source or file that the bar came from.';
COMMENT ON COLUMN prices.first_seen_at IS 'When a bar for this ticker and day first arrived.';

CREATE TABLE price_jumps (
    ticker VARCHAR NOT NULL,
    day DATE NOT NULL,
    ratio DOUBLE NOT NULL,
    reason VARCHAR NOT NULL
);
COMMENT ON TABLE price_jumps IS 'Moves that are errors of the data. No feature or label spans one.';
COMMENT ON COLUMN price_jumps.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN price_jumps.day IS 'The first trading day on the far side of the jump.';
COMMENT ON COLUMN price_jumps.ratio IS 'Price after the jump over price before it.';
COMMENT ON COLUMN price_jumps.reason IS 'Why the move is taken for an error.';

CREATE TABLE news (
    ticker VARCHAR NOT NULL,
    published_at TIMESTAMPTZ NOT NULL,
    first_seen_at TIMESTAMPTZ NOT NULL,
    day DATE NOT NULL,
    title VARCHAR NOT NULL,
    summary VARCHAR,
    url VARCHAR,
    source VARCHAR,
    text_id BIGINT NOT NULL
);
COMMENT ON TABLE news IS 'One row for each story and ticker; of repeats, the earliest.';
COMMENT ON COLUMN news.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN news.published_at IS 'When it was published. A date alone counts as the end of that local day.';
COMMENT ON COLUMN news.first_seen_at IS 'When the row arrived in the warehouse.';
COMMENT ON COLUMN news.day IS 'The first trading day whose cutoff the story does not miss.';
COMMENT ON COLUMN news.title IS 'Headline, as plain text.';
COMMENT ON COLUMN news.summary IS 'Summary or body, as plain text; null if there is none.';
COMMENT ON COLUMN news.url IS 'Link to the story.';
COMMENT ON COLUMN news.source IS 'Publisher or feed.';
COMMENT ON COLUMN news.text_id IS 'Hash of the title and summary; joins to embeddings.';

CREATE TABLE posts (
    post_id VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    published_at TIMESTAMPTZ NOT NULL,
    first_seen_at TIMESTAMPTZ NOT NULL,
    day DATE NOT NULL,
    author VARCHAR,
    stance VARCHAR CHECK (stance IN ('bullish', 'bearish')),
    text VARCHAR NOT NULL,
    translation VARCHAR,
    source VARCHAR,
    text_id BIGINT NOT NULL
);
COMMENT ON TABLE posts IS 'One row for each post by an investor and each ticker that it concerns.';
COMMENT ON COLUMN posts.post_id IS 'Identifies the post; with ticker, the row.';
COMMENT ON COLUMN posts.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN posts.published_at IS 'When it was posted. A date alone counts as the end of that local day.';
COMMENT ON COLUMN posts.first_seen_at IS 'When the row arrived in the warehouse.';
COMMENT ON COLUMN posts.day IS 'The trading day at whose open its position is entered.';
COMMENT ON COLUMN posts.author IS 'Name or handle of the author, if known.';
COMMENT ON COLUMN posts.stance IS 'bullish or bearish as the author declared it; otherwise null.';
COMMENT ON COLUMN posts.text IS 'The post, as plain text.';
COMMENT ON COLUMN posts.translation IS 'The post in a second language, if one came with it.';
COMMENT ON COLUMN posts.source IS 'The feed or file that it came from.';
COMMENT ON COLUMN posts.text_id IS 'Hash of the text; joins to embeddings.';

CREATE TABLE internal.listed_tickers (
    ticker VARCHAR NOT NULL,  -- '*' stands for every ticker
    from_day DATE NOT NULL,
    until_day DATE  -- the first day out; null while it is listed
);

CREATE TABLE internal.delistings (ticker VARCHAR NOT NULL, last_day DATE NOT NULL);

CREATE TABLE models (
    model_id VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    recipe VARCHAR NOT NULL,
    cutoff_day DATE NOT NULL,
    encoder VARCHAR,
    trained_at TIMESTAMPTZ NOT NULL,
    metrics JSON NOT NULL,
    note VARCHAR,
    checksum VARCHAR NOT NULL
);
COMMENT ON TABLE models IS 'The registry: every saved forecaster and ranker.';
COMMENT ON COLUMN models.model_id IS 'Identifies the model, and names its folder under models/.';
COMMENT ON COLUMN models.target IS 'What it predicts: return, volatility, gap, mpp or ml.';
COMMENT ON COLUMN models.recipe IS 'How it was made.';
COMMENT ON COLUMN models.cutoff_day IS 'It was fitted on labels that had matured by the cutoff of this day.';
COMMENT ON COLUMN models.encoder IS 'The encoder whose vectors it reads; null if it reads none.';
COMMENT ON COLUMN models.trained_at IS 'When it was saved.';
COMMENT ON COLUMN models.metrics IS 'Figures recorded in training.';
COMMENT ON COLUMN models.note IS 'What its user should know, such as that it reads no text.';
COMMENT ON COLUMN models.checksum IS 'SHA-256 of its files.';

CREATE TABLE promotions (
    sequence INTEGER NOT NULL,
    target VARCHAR NOT NULL,
    model_id VARCHAR NOT NULL,
    from_day DATE NOT NULL,
    action VARCHAR NOT NULL CHECK (action IN ('trained', 'promoted', 'rollback', 'release')),
    decided_at TIMESTAMPTZ NOT NULL
);
COMMENT ON TABLE promotions IS 'Each change of champion. On a day, the last by from_day and sequence rules.';
COMMENT ON COLUMN promotions.sequence IS 'Order of the decisions.';
COMMENT ON COLUMN promotions.target IS 'The target whose champion it sets.';
COMMENT ON COLUMN promotions.model_id IS 'The champion.';
COMMENT ON COLUMN promotions.from_day IS 'The first trading day that it serves.';
COMMENT ON COLUMN promotions.action IS 'trained (by a flow), promoted (by hand), rollback or release.';
COMMENT ON COLUMN promotions.decided_at IS 'When it was decided.';

CREATE TABLE runs (
    run_id VARCHAR NOT NULL,
    command VARCHAR NOT NULL,
    day DATE,
    started_at TIMESTAMPTZ NOT NULL,
    finished_at TIMESTAMPTZ,
    state VARCHAR NOT NULL,
    message VARCHAR
);
COMMENT ON TABLE runs IS 'Each command or flow run. One that changed nothing appears with the next change.';
COMMENT ON COLUMN runs.run_id IS 'Identifies the run; for a flow, its Prefect flow run id.';
COMMENT ON COLUMN runs.command IS 'The command or flow.';
COMMENT ON COLUMN runs.day IS 'The trading day that it ran for, if any.';
COMMENT ON COLUMN runs.started_at IS 'When it started.';
COMMENT ON COLUMN runs.finished_at IS 'When it ended; null if it is running or was killed.';
COMMENT ON COLUMN runs.state IS 'running, completed, degraded (finished with problems), skipped, failed or crashed.';
COMMENT ON COLUMN runs.message IS 'The problems or the error.';

CREATE TABLE run_steps (
    run_id VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    step VARCHAR NOT NULL,
    seconds DOUBLE NOT NULL,
    peak_mb DOUBLE NOT NULL,
    summary VARCHAR NOT NULL
);
COMMENT ON TABLE run_steps IS 'The finished steps of each run.';
COMMENT ON COLUMN run_steps.run_id IS 'Joins to runs.';
COMMENT ON COLUMN run_steps.position IS 'Order within the run.';
COMMENT ON COLUMN run_steps.step IS 'Name of the step.';
COMMENT ON COLUMN run_steps.seconds IS 'How long it took.';
COMMENT ON COLUMN run_steps.peak_mb IS 'Most memory that the process held during the step, in MB.';
COMMENT ON COLUMN run_steps.summary IS 'What it did.';
