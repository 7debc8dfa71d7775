-- News that the model's encoder has read and its Siamese network has not.
SELECT text_id
FROM embedded
SEMI JOIN news USING (text_id)
ANTI JOIN (SELECT text_id FROM siamese_embeddings WHERE model_id = $model_id) USING (text_id)
WHERE encoder = $encoder
ORDER BY text_id;
