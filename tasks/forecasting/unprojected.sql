-- News that the model's encoder has read and its Siamese network has not, in the order stored.
SELECT text_id
FROM internal.vector_rows
ANTI JOIN (SELECT text_id FROM siamese_embeddings WHERE model_id = $model_id) USING (text_id)
SEMI JOIN news USING (text_id)
WHERE encoder = $encoder
ORDER BY path, position;
