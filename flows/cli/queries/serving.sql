SELECT c.target, model_id, recipe, held, note FROM champions c JOIN models USING (model_id) ORDER BY ALL;
