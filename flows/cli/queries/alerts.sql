SELECT opened, last_seen, kind, detail FROM drift_incidents ORDER BY opened DESC LIMIT 5;
