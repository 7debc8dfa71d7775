-- Changes with the champions, the news or any vector file.
SELECT concat_ws(
    ' ',
    (SELECT count(*) FROM promotions),
    (SELECT count(*) FROM news),
    (SELECT bit_xor(hash(path)) FROM internal.vector_files WHERE retired_at IS NULL)
);
