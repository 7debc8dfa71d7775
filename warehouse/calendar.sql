-- Replaces the sessions with those of `schedule`, and refiles text if a closure has been added.
DELETE FROM sessions;

INSERT INTO sessions
SELECT day::DATE, row_number() OVER (ORDER BY day), open_at, close_at, cutoff_at
FROM schedule
ORDER BY day;

CREATE TEMP TABLE cutoffs AS
SELECT day, lag(cutoff_at) OVER (ORDER BY day) AS previous_at, cutoff_at FROM sessions;

UPDATE news SET day = c.day FROM cutoffs c
WHERE published_at > c.previous_at AND published_at <= c.cutoff_at AND news.day <> c.day;

UPDATE posts SET day = c.day FROM cutoffs c
WHERE published_at > c.previous_at AND published_at <= c.cutoff_at AND posts.day <> c.day;

DROP TABLE cutoffs;
