"""The paper's summary of a long article, by latent semantic analysis (Gong and Liu, 2001)."""

import re

import numpy as np

from models.forecast.tokens import split_words

SENTENCES = 3
MOST_READ = 200  # sentences
NAME_WEIGHT = 2.0
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n+")


def summarise(article: str, ticker: str = "") -> str:
    """For each of the three main topics, the sentence that says most of it, in the article's order.

    Sentences that name `ticker` weigh double. Only the article is read, so nothing is fitted.
    """
    sentences = list(dict.fromkeys(filter(None, map(str.strip, _SENTENCE_END.split(article)))))
    sentences = sentences[:MOST_READ]
    if len(sentences) <= SENTENCES:
        return article
    words = [split_words(sentence) for sentence in sentences]
    terms = {word: row for row, word in enumerate(dict.fromkeys(w for ws in words for w in ws))}
    matrix = np.zeros((len(terms), len(sentences)))
    for column, sentence in enumerate(words):
        matrix[[terms[word] for word in sentence], column] = 1
    matrix *= np.log(len(sentences) / matrix.sum(axis=1, keepdims=True))
    matrix /= np.maximum(np.linalg.norm(matrix, axis=0), 1e-9)
    if ticker:
        name = re.compile(rf"\b{re.escape(ticker)}\b")
        matrix *= [NAME_WEIGHT if name.search(sentence) else 1.0 for sentence in sentences]
    chosen: list[int] = []
    for topic in np.linalg.eigh(matrix.T @ matrix)[1].T[::-1][:SENTENCES]:
        strength = abs(topic).round(9)
        strength[chosen] = -1
        chosen.append(int(strength.argmax()))
    return " ".join(sentences[index] for index in sorted(chosen))
