CREATE TABLE post_outcomes (
    post_id VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    mpp DOUBLE NOT NULL,
    ml DOUBLE NOT NULL,
    stance VARCHAR NOT NULL,
    stance_inferred BOOLEAN NOT NULL,
    window_days INTEGER NOT NULL,
    matured_on DATE NOT NULL
);
COMMENT ON TABLE post_outcomes IS 'What following each post could have gained and lost. post_status says why a post has no row.';
COMMENT ON COLUMN post_outcomes.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_outcomes.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_outcomes.mpp IS 'Maximal potential profit, as a fraction of the entry open. Never negative.';
COMMENT ON COLUMN post_outcomes.ml IS 'Maximal loss, as a fraction of the entry open. Never positive.';
COMMENT ON COLUMN post_outcomes.stance IS 'The side of the position: bullish or bearish.';
COMMENT ON COLUMN post_outcomes.stance_inferred IS 'Whether the stance comes from the classifier, not the author.';
COMMENT ON COLUMN post_outcomes.window_days IS 'Trading days in the window, the entry day included.';
COMMENT ON COLUMN post_outcomes.matured_on IS 'The bar that completed the window. The outcome is known from the next cutoff.';

CREATE TABLE post_stances (
    post_id VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    stance VARCHAR,
    bullish DOUBLE,
    model_id VARCHAR NOT NULL
);
COMMENT ON TABLE post_stances IS 'Inferred stances, for posts whose author declared none.';
COMMENT ON COLUMN post_stances.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_stances.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_stances.stance IS 'bullish or bearish; null if the post has no word that a classifier reads.';
COMMENT ON COLUMN post_stances.bullish IS 'The probability that it is bullish.';
COMMENT ON COLUMN post_stances.model_id IS 'The model that holds the classifier.';

CREATE TABLE post_scores (
    post_id VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    ranker VARCHAR NOT NULL,
    model_id VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    score DOUBLE NOT NULL,
    lacks VARCHAR
);
COMMENT ON TABLE post_scores IS 'Each post under each ranker, from what was known at the cutoff of its day.';
COMMENT ON COLUMN post_scores.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_scores.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_scores.ranker IS 'default (the one in use), rule, length, base-1, bayesdcm-2 or multinomial-3.';
COMMENT ON COLUMN post_scores.model_id IS 'The model that holds its lexicons, scales and weights.';
COMMENT ON COLUMN post_scores.metric IS 'mpp or ml.';
COMMENT ON COLUMN post_scores.score IS 'Higher is better: a larger profit for mpp, a smaller loss for ml.';
COMMENT ON COLUMN post_scores.lacks IS 'What the ranker had to do without for this post; null if nothing.';

CREATE TABLE post_features (
    post_id VARCHAR NOT NULL,
    ticker VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    model_id VARCHAR NOT NULL,
    bars_through DATE,
    wording UBIGINT NOT NULL,
    copy_of VARCHAR,
    subwords DOUBLE,
    len DOUBLE,
    pro DOUBLE,
    pro_dcm DOUBLE,
    pro_multinomial DOUBLE,
    word DOUBLE,
    word_dcm DOUBLE,
    word_multinomial DOUBLE,
    fls DOUBLE,
    tone_dcm DOUBLE,
    tone_multinomial DOUBLE,
    pos DOUBLE,
    conviction DOUBLE,
    tone_along DOUBLE,
    vector DOUBLE,
    side DOUBLE,
    volatility DOUBLE,
    volatility_week DOUBLE,
    volatility_year DOUBLE,
    market_volatility DOUBLE,
    stress DOUBLE,
    run_month DOUBLE,
    run_year DOUBLE,
    crowd DOUBLE,
    author_record DOUBLE,
    unpriced DOUBLE,
    copy DOUBLE
);
COMMENT ON TABLE post_features IS 'What the rankers read. A null feature was lacking, and adds nothing to a score.';
COMMENT ON COLUMN post_features.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_features.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_features.metric IS 'mpp or ml.';
COMMENT ON COLUMN post_features.model_id IS 'The model whose lexicons and scales were used.';
COMMENT ON COLUMN post_features.bars_through IS 'The last bar seen. If a later one from before the post arrives, the post is scored again.';
COMMENT ON COLUMN post_features.wording IS 'Hash of the set of words, equal for posts that differ only in links, cashtags, numbers or emoji.';
COMMENT ON COLUMN post_features.copy_of IS 'The earlier post on this ticker that it repeats, if any.';
COMMENT ON COLUMN post_features.subwords IS 'Length in subwords.';
COMMENT ON COLUMN post_features.len IS 'Length, scaled to [0, 1].';
COMMENT ON COLUMN post_features.pro IS 'Sum of expertise lexicon scores, scaled to [-1, 1].';
COMMENT ON COLUMN post_features.pro_dcm IS 'pro with fitted weights, under the Dirichlet compound multinomial.';
COMMENT ON COLUMN post_features.pro_multinomial IS 'pro with fitted weights, under the multinomial.';
COMMENT ON COLUMN post_features.word IS 'Net market lexicon score, scaled: its bullish part for mpp, its bearish part for ml.';
COMMENT ON COLUMN post_features.word_dcm IS 'word with fitted weights, under the Dirichlet compound multinomial.';
COMMENT ON COLUMN post_features.word_multinomial IS 'word with fitted weights, under the multinomial.';
COMMENT ON COLUMN post_features.fls IS 'Forward-looking sentences by FinBERT-FLS, scaled to [-1, 1].';
COMMENT ON COLUMN post_features.tone_dcm IS 'FinBERT-tone plus the fitted tone lexicon under the Dirichlet compound multinomial, scaled.';
COMMENT ON COLUMN post_features.tone_multinomial IS 'FinBERT-tone plus the fitted tone lexicon under the multinomial, scaled.';
COMMENT ON COLUMN post_features.pos IS 'Nouns plus numbers less verbs, scaled to [-1, 1].';
COMMENT ON COLUMN post_features.conviction IS 'Scaled net market lexicon score, times side.';
COMMENT ON COLUMN post_features.tone_along IS 'FinBERT-tone plus the tone lexicon, scaled, times side.';
COMMENT ON COLUMN post_features.vector IS 'What the learned ranker reads in the vector of the text.';
COMMENT ON COLUMN post_features.side IS '1 bullish, -1 bearish (declared or inferred), 0 unknown.';
COMMENT ON COLUMN post_features.volatility IS 'Log of the mean daily range over 20 trading days, relative to 3%.';
COMMENT ON COLUMN post_features.volatility_week IS 'Log of the 5-day mean range over the 20-day one.';
COMMENT ON COLUMN post_features.volatility_year IS 'Log of the 250-day mean range over the 20-day one.';
COMMENT ON COLUMN post_features.market_volatility IS 'Log of the mean daily range of all tickers over 20 trading days, relative to 3%.';
COMMENT ON COLUMN post_features.stress IS 'market_volatility, times side.';
COMMENT ON COLUMN post_features.run_month IS 'The 20-day return in units of its usual size, times side.';
COMMENT ON COLUMN post_features.run_year IS 'The 250-day return in units of its usual size, times side.';
COMMENT ON COLUMN post_features.crowd IS 'Net share of bullish posts on the ticker in the 20 days before, times side.';
COMMENT ON COLUMN post_features.author_record IS 'Mean (MPP + ML) / (MPP - ML) of the matured calls by the author, shrunk towards 0.';
COMMENT ON COLUMN post_features.unpriced IS '1 if the ticker has fewer than 10 earlier bars, or none in the last 10 trading days.';
COMMENT ON COLUMN post_features.copy IS '1 if it repeats an earlier post.';

CREATE TABLE ranker_weights (
    model_id VARCHAR NOT NULL,
    ranker VARCHAR NOT NULL,
    feature VARCHAR NOT NULL,
    weight DOUBLE NOT NULL
);
COMMENT ON TABLE ranker_weights IS 'Every ranker is a weighted sum of post_features.';
COMMENT ON COLUMN ranker_weights.model_id IS 'Joins to models.';
COMMENT ON COLUMN ranker_weights.ranker IS 'As in post_scores.';
COMMENT ON COLUMN ranker_weights.feature IS 'A column of post_features.';
COMMENT ON COLUMN ranker_weights.weight IS 'What one unit of the feature adds to the score.';

CREATE TABLE lexicons (
    role VARCHAR NOT NULL CHECK (role IN ('expertise', 'market', 'tone')),
    language VARCHAR NOT NULL,
    token VARCHAR NOT NULL,
    score DOUBLE NOT NULL,
    origin VARCHAR NOT NULL
);
COMMENT ON TABLE lexicons IS 'Imported lexicons. Induced ones are saved with each ranker.';
COMMENT ON COLUMN lexicons.role IS 'expertise (such as FinProLex), market (NTUSD-Fin) or tone (Loughran-McDonald).';
COMMENT ON COLUMN lexicons.language IS 'en or zh: the language of the text that it reads.';
COMMENT ON COLUMN lexicons.token IS 'A word or phrase, in lower case and simplified characters.';
COMMENT ON COLUMN lexicons.score IS 'Positive for analyst-like, bullish or positive words.';
COMMENT ON COLUMN lexicons.origin IS 'The role and the name of the file that it came from.';

CREATE TABLE pairs (
    pair_set VARCHAR NOT NULL,
    pair_id VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    post1 VARCHAR NOT NULL,
    post2 VARCHAR NOT NULL,
    post1_en VARCHAR,
    post2_en VARCHAR,
    mpp1 DOUBLE,
    mpp2 DOUBLE,
    ml1 DOUBLE,
    ml2 DOUBLE,
    mpp_label INTEGER,
    ml_label INTEGER
);
COMMENT ON TABLE pairs IS 'Imported pairs of posts, as in the ERAI task files.';
COMMENT ON COLUMN pairs.pair_set IS 'The name of the file, without its ending.';
COMMENT ON COLUMN pairs.pair_id IS 'The index of the pair in that file.';
COMMENT ON COLUMN pairs.position IS 'Its place in the file, from 1.';
COMMENT ON COLUMN pairs.post1 IS 'The first post.';
COMMENT ON COLUMN pairs.post2 IS 'The second post.';
COMMENT ON COLUMN pairs.post1_en IS 'The first post in English.';
COMMENT ON COLUMN pairs.post2_en IS 'The second post in English.';
COMMENT ON COLUMN pairs.mpp1 IS 'The MPP of the first post, if the file gives it.';
COMMENT ON COLUMN pairs.mpp2 IS 'The MPP of the second post.';
COMMENT ON COLUMN pairs.ml1 IS 'The ML of the first post.';
COMMENT ON COLUMN pairs.ml2 IS 'The ML of the second post.';
COMMENT ON COLUMN pairs.mpp_label IS '1 if the first has the higher MPP, else 0; null if unlabelled.';
COMMENT ON COLUMN pairs.ml_label IS '1 if the first has the deeper loss, else 0; null if unlabelled.';

CREATE TABLE pair_answers (
    model VARCHAR NOT NULL,
    post_id1 VARCHAR NOT NULL,
    ticker1 VARCHAR NOT NULL,
    post_id2 VARCHAR NOT NULL,
    ticker2 VARCHAR NOT NULL,
    mpp_prediction INTEGER,
    ml_prediction INTEGER
);
COMMENT ON TABLE pair_answers IS 'The latest answers of each pairwise model on pairs drawn from posts.';
COMMENT ON COLUMN pair_answers.model IS 't5 or prompt.';
COMMENT ON COLUMN pair_answers.post_id1 IS 'The first post.';
COMMENT ON COLUMN pair_answers.ticker1 IS 'The ticker of the first post.';
COMMENT ON COLUMN pair_answers.post_id2 IS 'The second post.';
COMMENT ON COLUMN pair_answers.ticker2 IS 'The ticker of the second post.';
COMMENT ON COLUMN pair_answers.mpp_prediction IS '1 if the first should have the higher MPP, else 0; null is an abstention.';
COMMENT ON COLUMN pair_answers.ml_prediction IS '1 if the first should have the deeper loss, else 0; null is an abstention.';

-- What a sentence classifier found in a text, so that no text goes through one twice.
CREATE TABLE internal.sentence_scores (
    reading VARCHAR NOT NULL,
    text_hash UBIGINT NOT NULL,
    score DOUBLE NOT NULL
);
