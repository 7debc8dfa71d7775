-- The rows of prices, news or posts that had arrived by an instant.
CREATE OR REPLACE MACRO known_at(name, instant) AS TABLE
FROM query_table(name) WHERE first_seen_at <= instant::TIMESTAMPTZ;
