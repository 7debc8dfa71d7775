CREATE TABLE drift (
    day DATE NOT NULL,
    subject VARCHAR NOT NULL,
    family VARCHAR NOT NULL,
    kind VARCHAR NOT NULL CHECK (kind IN ('feed', 'market', 'skill')),
    score DOUBLE NOT NULL,
    threshold DOUBLE,
    breached BOOLEAN NOT NULL,
    alert BOOLEAN NOT NULL,
    incident VARCHAR,
    detail VARCHAR NOT NULL,
    report VARCHAR
);
COMMENT ON TABLE drift IS 'One score for each watched subject and trading day, as at its cutoff.';
COMMENT ON COLUMN drift.day IS 'Trading day. The score uses only what was known at its cutoff.';
COMMENT ON COLUMN drift.subject IS 'What is watched, such as news volume or gap accuracy.';
COMMENT ON COLUMN drift.family IS 'What the subject belongs to: prices, news, market or a model.';
COMMENT ON COLUMN drift.kind IS 'The cause of its incident, or else the cause it watches for: feed, market or skill.';
COMMENT ON COLUMN drift.score IS 'How far the latest days are from the days before them; higher is worse.';
COMMENT ON COLUMN drift.threshold IS 'The limit, calibrated on earlier scores; null until there are enough.';
COMMENT ON COLUMN drift.breached IS 'Whether the score is over the threshold.';
COMMENT ON COLUMN drift.alert IS 'True on the one row that opens an incident.';
COMMENT ON COLUMN drift.incident IS 'The incident that a breach belongs to; joins to drift_incidents.';
COMMENT ON COLUMN drift.detail IS 'The change, in words.';
COMMENT ON COLUMN drift.report IS 'The Evidently report, relative to the home; null for a day that was caught up without an alert.';

-- A digest of what each day's check read, so that a repeat does nothing; empty if caught up.
CREATE TABLE internal.drift_inputs (day DATE NOT NULL, digest VARCHAR NOT NULL);
