"""The paper's part-of-speech feature."""

import re

from models.erai.text import Language, plain, simplified

_ENGLISH_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[A-Za-z]+(?:'[a-z]+)?")
_PENN = {"NN": 1, "CD": 1, "VB": -1}
_JIEBA = {"n": 1, "m": 1, "v": -1}


def substance(text: str, language: Language) -> int:
    """Nouns + cardinal numbers - verbs: TextBlob's lexicon tagger in English, jieba in Chinese."""
    if language == "zh":
        import rjieba

        return sum(_JIEBA.get(tag[:1], 0) for _, tag in rjieba.tag(simplified(plain(text))))
    from textblob.en import parser

    # The tagger takes any unknown word for a noun, and does not know WORDS SHOUTED IN CAPITALS.
    tokens = [
        token.lower() if token.isupper() and len(token) > 1 else token
        for token in _ENGLISH_TOKEN.findall(plain(text))
    ]
    return sum(_PENN.get(tag[:2], 0) for _, tag in parser.find_tags(tokens))
