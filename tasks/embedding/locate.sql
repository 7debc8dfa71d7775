-- For each file that holds wanted texts, their rows in it and their places in the answer.
SELECT v.path, count(*) AS texts, list(w.place) AS places, list(v.position) AS positions
FROM wanted w
JOIN internal.vector_rows v ON v.text_id = w.text_id AND v.encoder = ?
GROUP BY v.path
