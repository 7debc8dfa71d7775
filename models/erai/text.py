"""Words, sentences and the language of a post, in English and Chinese."""

import html
import re
import unicodedata
from collections.abc import Collection
from functools import cache
from typing import Any, Literal

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")

_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"[a-zA-Z]+")
# Links, handles and cashtags say where a post points, not what it argues.
_POINTER = re.compile(r"https?://[!-~]+|www\.[!-~]+|@[a-zA-Z0-9_]+|\$[a-zA-Z][a-zA-Z.]*")
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:'[^\W_]+)*|[\u2600-\u27bf\U0001f300-\U0001faff]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_MARKS = re.compile(r"[\s#_./,'&\ufe0f-]")
_LONGEST_PHRASE = 4


def plain(text: str) -> str:
    """The text without links, handles, cashtags, HTML entities and full-width letters."""
    folded = unicodedata.normalize("NFKC", html.unescape(text)).replace("\u2019", "'")
    return _POINTER.sub(" ", folded)


def language_of(text: str) -> Language:
    """Chinese when Han characters outnumber Latin words, otherwise English."""
    han = len(_HAN.findall(text))
    return "zh" if han and han > len(_LATIN_WORD.findall(plain(text))) else "en"


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """Simplified characters, so that a lexicon in one script reads posts in the other."""
    return str(_simplifier().convert(text))


def words(text: str, language: Language) -> list[str]:
    """Lower-case words, numbers and emoji. Chinese is segmented by jieba."""
    text = plain(text).lower()
    if language == "en":
        return _WORD.findall(text)
    import rjieba

    return [word for word in rjieba.cut(simplified(text)) if _WORD.search(word)]


def _joiner(language: Language) -> str:
    return " " if language == "en" else ""


def entry(token: str, language: Language) -> str:
    """A lexicon's token, spelled as `words` and `join_phrases` give it. Empty if it has no word.

    Also empty if a sign is part of its meaning: the score of `a+` must not go to `a`.
    """
    spelled = _joiner(language).join(words(token, language))
    lost = len(_MARKS.sub("", plain(token))) - len(_MARKS.sub("", spelled))
    return "" if lost > 0 else spelled


def join_phrases(tokens: list[str], phrases: Collection[str], language: Language) -> list[str]:
    """Rejoin neighbours that a lexicon lists as one entry, longest first."""
    joined, start, joiner = [], 0, _joiner(language)
    while start < len(tokens):
        end = min(start + _LONGEST_PHRASE, len(tokens))
        while end > start + 1 and joiner.join(tokens[start:end]) not in phrases:
            end -= 1
        joined.append(joiner.join(tokens[start:end]))
        start = end
    return joined


def sentences(text: str) -> list[str]:
    """The sentences that hold at least one word."""
    return [part.strip() for part in _SENTENCE_END.split(text) if _WORD.search(plain(part))]


def by_language(text: str, translation: str | None) -> dict[Language, str]:
    """A post in each language that it can be read in, its own first."""
    versions = {language_of(text): text}
    if translation and translation.strip():
        versions.setdefault(language_of(translation), translation)
    return versions
