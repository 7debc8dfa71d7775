-- A reason is a cause, then a colon and the value.
SELECT count(*) AS rows, arg_min(reason || ' (' || origin || ', row ' || row_number || ')', position)
FROM rejected JOIN sources USING (batch)
GROUP BY regexp_replace(split_part(reason, ': ', 1), '\d+', '', 'g')
ORDER BY rows DESC, min(position);
