-- What months of daily runs would have left, beside the market and its forecasts.
UPDATE news SET first_seen_at = published_at + INTERVAL 3 HOURS;
UPDATE prices SET first_seen_at = (SELECT close_at FROM sessions s WHERE s.day = prices.day);
INSERT INTO forecasts SELECT * REPLACE ('return' AS target) FROM forecasts WHERE target = 'gap';
INSERT INTO forecast_drivers SELECT ticker, day, 'return', text_id, 0.001 FROM news;
INSERT INTO post_scores SELECT post_id, ticker, 'default', 'm', 'mpp', length(text), NULL FROM posts;
INSERT INTO post_features BY NAME
SELECT post_id, ticker, 'mpp' AS metric, 'm' AS model_id, hash(text) AS wording FROM posts;
INSERT INTO quarantine VALUES ('news', 'news.csv', 7, 'no title', '{"ticker": "ZZAAA"}', now());
INSERT INTO backtest_verdicts
VALUES ('a', 'gap', now(), '2024-01-02', '2024-06-27', true, 'Text helps.', 'reports/a.html');
INSERT INTO drift VALUES (
    '2024-06-27', 'news volume', 'news', 'feed', 0.7, 0.4, true, true, 'news-2024-06-27',
    'Stories a day: 12, usually 24', NULL
);
INSERT INTO runs VALUES ('a', 'run', '2024-06-27', now(), now(), 'degraded', 'A source failed.');
