CREATE OR REPLACE MACRO known_at(name, instant) AS TABLE
FROM query_table(name) WHERE first_seen_at <= instant::TIMESTAMPTZ;
COMMENT ON MACRO TABLE known_at IS 'The rows of ''prices'', ''news'' or ''posts'' that had arrived by the instant.';

CREATE OR REPLACE MACRO forecasts_known_at(instant) AS TABLE
SELECT f.* REPLACE (CASE WHEN closing.close_at <= instant::TIMESTAMPTZ THEN f.realised END AS realised)
FROM forecasts f
JOIN sessions s ON s.day = f.day
LEFT JOIN sessions closing
    ON closing.ordinal = s.ordinal + CASE f.target WHEN 'return' THEN f.horizon ELSE 0 END
WHERE f.made_at <= instant::TIMESTAMPTZ;
COMMENT ON MACRO TABLE forecasts_known_at IS 'The forecasts made by the instant, with realised null where its last bar had not closed.';
