-- Two titles of a ticker and day that agree in this are repeats.
CREATE OR REPLACE MACRO plain_title(title) AS
rtrim(replace(replace(replace(replace(lower(title), '’', ''''), '‘', ''''), '“', '"'), '”', '"'), '.。');

-- Beyond what rounding to cents explains.
CREATE OR REPLACE MACRO prices_differ(a, b) AS abs(a - b) > 1e-4 * b + least(0.0051, 0.005 * b);

CREATE OR REPLACE VIEW source_status AS
SELECT source, subject AS ticker, state, detail, since, watermark, newest_at
FROM internal.source_states;
COMMENT ON VIEW source_status IS 'How the last pull went for each source and ticker.';
COMMENT ON COLUMN source_status.source IS 'The source, such as yahoo-prices or inbox.';
COMMENT ON COLUMN source_status.ticker IS 'The ticker; * for a feed of all tickers; for the inbox, the file.';
COMMENT ON COLUMN source_status.state IS 'ok, empty (nothing came), silent (nothing for unusually long), unknown (no such symbol) or failed.';
COMMENT ON COLUMN source_status.detail IS 'What is missing and why.';
COMMENT ON COLUMN source_status.since IS 'When it came into this state.';
COMMENT ON COLUMN source_status.watermark IS 'Everything up to this instant has been fetched.';
COMMENT ON COLUMN source_status.newest_at IS 'The time of the newest row that the source has sent.';
