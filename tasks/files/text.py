"""Cells as plain text."""

import html
import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

# Only real tag names, since news agencies write tickers as <AAPL.O>.
_INLINE = "a|abbr|b|big|cite|code|em|font|i|mark|s|small|span|strong|sub|sup|time|u|wbr"
_BLOCK = (
    "article|aside|audio|blockquote|body|br|button|caption|center|dd|div|dl|dt|embed|figcaption|"
    "figure|footer|form|h[1-6]|head|header|hr|html|iframe|img|input|li|link|meta|nav|object|ol|p|"
    "picture|pre|script|section|source|style|svg|table|tbody|td|tfoot|th|thead|title|tr|ul|video"
)
_ATTRIBUTES = r"(?:\s[^<>=]*=[^<>]*)?\s*/?>"
_UNSEEN = re.compile(r"<(script|style)\b[^<>]*>.*?(?:</\1\s*>|$)|<!--.*?(?:-->|$)", re.I | re.S)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE}){_ATTRIBUTES}|<!\[CDATA\[|\]\]>", re.I)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK}){_ATTRIBUTES}", re.I)
_ENTITY = re.compile(r"&#?\w{1,31};")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_UNTIDY = r"<|&#?\w+;|  |[\x00-\x1f\x7f\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}]"


def strip_html(text: str) -> str:
    """What a reader would see, on one line."""
    # Feeds often escape their markup, or their entities, a second time.
    for _ in range(2):
        if "<" in text:
            text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", _UNSEEN.sub(" ", text)))
        if "&" not in text:
            break
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_INVISIBLE.sub("", text).split())


def as_text(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """Any column as trimmed strings, with null for an empty cell."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_nested(column.type):
        items = column.to_pylist()
        column = pa.array([",".join(map(str, item or ())) for item in items], pa.string())
    return _without_empty(pc.utf8_trim_whitespace(column.cast(pa.string())))


def plain_text(column: pa.Array) -> pa.Array:
    """`strip_html` on the few values that need it."""
    untidy = pc.fill_null(pc.match_substring_regex(column, _UNTIDY), False)
    if not untidy.true_count:
        return column
    tidied = map_distinct(column.filter(untidy), strip_html, pa.string())
    return pc.replace_with_mask(column, untidy, _without_empty(tidied))


def map_distinct(
    column: pa.Array, convert: Callable[[str], object], result: pa.DataType
) -> pa.Array:
    """Calls `convert` once for each distinct value. Nulls stay null."""
    coded = column.dictionary_encode()
    return pa.array(map(convert, coded.dictionary.to_pylist()), result).take(coded.indices)


def _without_empty(column: pa.Array) -> pa.Array:
    empty = pc.equal(column, "")
    return pc.if_else(empty, None, column) if empty.true_count else column
