CREATE TABLE encoders (
    encoder VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    revision VARCHAR NOT NULL,
    is_folder BOOLEAN NOT NULL,
    max_tokens INTEGER NOT NULL,
    width INTEGER NOT NULL,
    pooling VARCHAR NOT NULL,
    has_sentiment BOOLEAN NOT NULL,
    in_use BOOLEAN NOT NULL DEFAULT false
);
COMMENT ON TABLE encoders IS 'Each encoder that this home has vectors from, or is set to use.';
COMMENT ON COLUMN encoders.encoder IS 'Its key: the name and the start of the revision. Joins to embeddings.';
COMMENT ON COLUMN encoders.name IS 'The checkpoint or folder, as the settings gave it.';
COMMENT ON COLUMN encoders.revision IS 'The commit on the Hugging Face hub, or the SHA-256 of the folder''s files.';
COMMENT ON COLUMN encoders.is_folder IS 'Whether it is loaded from a folder rather than the hub.';
COMMENT ON COLUMN encoders.max_tokens IS 'The setting of that name; 0 is as many as the checkpoint takes.';
COMMENT ON COLUMN encoders.width IS 'Length of its vectors.';
COMMENT ON COLUMN encoders.pooling IS 'How token states become one vector: cls, mean or max.';
COMMENT ON COLUMN encoders.has_sentiment IS 'Whether it has a head whose labels are sentiments.';
COMMENT ON COLUMN encoders.in_use IS 'Whether new models are fitted on it. A new encoder takes over once its backfill ends.';

CREATE TABLE internal.vector_files (
    path VARCHAR NOT NULL,  -- relative to the home
    view_name VARCHAR NOT NULL,
    owner VARCHAR NOT NULL,  -- the encoder or model that made the vectors
    texts BIGINT NOT NULL,
    checksum VARCHAR NOT NULL,
    stamp VARCHAR NOT NULL,  -- its size and time when the checksum last held
    retired_at TIMESTAMPTZ
);

-- Where each vector of `embeddings` is, so that a few are read without opening every file.
CREATE TABLE internal.vector_rows (
    encoder VARCHAR NOT NULL,
    text_id BIGINT NOT NULL,
    sentiment FLOAT,
    path VARCHAR NOT NULL,
    position INTEGER NOT NULL
);

CREATE VIEW embedded AS SELECT encoder, text_id, sentiment FROM internal.vector_rows;
COMMENT ON VIEW embedded IS 'The rows of embeddings without their vectors, and so much quicker to join.';
COMMENT ON COLUMN embedded.encoder IS 'Key of the encoder.';
COMMENT ON COLUMN embedded.text_id IS 'Joins to news and posts.';
COMMENT ON COLUMN embedded.sentiment IS 'From 1 (negative) to 5 (positive); null if the encoder has no sentiment head.';
