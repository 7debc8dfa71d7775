SELECT started_at, command, day, state, message FROM runs ORDER BY started_at DESC LIMIT 5;
