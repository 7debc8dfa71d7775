CREATE TABLE quarantine (
    kind VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    row_number BIGINT NOT NULL,
    reason VARCHAR NOT NULL,
    raw JSON NOT NULL,
    quarantined_at TIMESTAMPTZ NOT NULL
);
COMMENT ON TABLE quarantine IS 'Rows that were read but not loaded, and why.';
COMMENT ON COLUMN quarantine.kind IS 'prices, news or posts.';
COMMENT ON COLUMN quarantine.origin IS 'The file or source.';
COMMENT ON COLUMN quarantine.row_number IS 'Its line in a text file or sheet; otherwise its place among the rows, from 1.';
COMMENT ON COLUMN quarantine.reason IS 'The first check that it failed, then a colon and the value at fault.';
COMMENT ON COLUMN quarantine.raw IS 'The row as it came, by column name.';
COMMENT ON COLUMN quarantine.quarantined_at IS 'When it was first refused.';

CREATE TABLE batches (
    loaded_at TIMESTAMPTZ NOT NULL,
    kind VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    read BIGINT NOT NULL,
    loaded BIGINT NOT NULL,
    repeats BIGINT NOT NULL,
    quarantined BIGINT NOT NULL,
    skipped BIGINT NOT NULL,
    failed BOOLEAN NOT NULL
);
COMMENT ON TABLE batches IS 'Each file or pull: read = loaded + repeats + quarantined.';
COMMENT ON COLUMN batches.loaded_at IS 'When it was loaded.';
COMMENT ON COLUMN batches.kind IS 'prices, news or posts.';
COMMENT ON COLUMN batches.origin IS 'The file or source.';
COMMENT ON COLUMN batches.read IS 'Rows read. A row with several tickers counts once for each.';
COMMENT ON COLUMN batches.loaded IS 'Rows that were new, or that corrected or restated a bar.';
COMMENT ON COLUMN batches.repeats IS 'Rows that repeat a stored row or another of the import.';
COMMENT ON COLUMN batches.quarantined IS 'Rows that went to quarantine.';
COMMENT ON COLUMN batches.skipped IS 'FNSPID rows outside the universe, which do not count as read.';
COMMENT ON COLUMN batches.failed IS 'Whether it was mostly bad, so that nothing was loaded.';

CREATE TABLE checks (
    checked_at TIMESTAMPTZ NOT NULL,
    suite VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    day DATE,
    expectation VARCHAR NOT NULL,
    column_name VARCHAR,
    failure VARCHAR NOT NULL,
    critical BOOLEAN NOT NULL,
    success BOOLEAN NOT NULL,
    examined BIGINT NOT NULL,
    unexpected BIGINT NOT NULL,
    examples VARCHAR
);
COMMENT ON TABLE checks IS 'The result of each expectation, for each import, pull and health check.';
COMMENT ON COLUMN checks.checked_at IS 'When the suite ran.';
COMMENT ON COLUMN checks.suite IS 'prices, news or posts for arriving rows; health for what is stored.';
COMMENT ON COLUMN checks.origin IS 'The files or sources checked.';
COMMENT ON COLUMN checks.day IS 'For health, the trading day at whose cutoff the data was judged.';
COMMENT ON COLUMN checks.expectation IS 'The Great Expectations type.';
COMMENT ON COLUMN checks.column_name IS 'The column that it reads.';
COMMENT ON COLUMN checks.failure IS 'What it means when this expectation fails.';
COMMENT ON COLUMN checks.critical IS 'Whether failing it quarantines rows or degrades the run; otherwise it warns.';
COMMENT ON COLUMN checks.success IS 'Whether the expectation held.';
COMMENT ON COLUMN checks.examined IS 'Rows examined; for health, tickers.';
COMMENT ON COLUMN checks.unexpected IS 'How many of them failed it.';
COMMENT ON COLUMN checks.examples IS 'A few of the values or tickers that failed.';

CREATE TABLE internal.source_states (
    source VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    state VARCHAR NOT NULL,
    detail VARCHAR,
    watermark TIMESTAMPTZ,
    newest_at TIMESTAMPTZ,
    since TIMESTAMPTZ NOT NULL
);

CREATE TABLE internal.health_digests (day DATE NOT NULL, digest VARCHAR NOT NULL);
