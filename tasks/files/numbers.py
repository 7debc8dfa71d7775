"""Numbers as sites write them: `$1,234.50`, `1.234,50`, `77.03M`."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from models.errors import UserError
from tasks.files.text import as_text

_DECORATION = r"^(?:US|HK|[ACR])?[$€£¥₹]|[$€£¥₹]$|[\s'’]"
_NEGATIVE = r"^(?:[−–](.+)|\((.+)\)|(.+)-)$"  # as typesetters and accountants write it
_SUFFIXES = {"K": "E3", "M": "E6", "B": "E9"}
_MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}
_EITHER = r"^[1-9]\d{0,2}[.,]\d{3}$"


class NumberReader:
    """Reads one file's numbers, all with the same decimal mark."""

    def __init__(self, decimal: str | None, decimal_point: bool) -> None:
        self._decimal = decimal
        self._decimal_point = decimal_point

    def read(self, columns: Mapping[str, pa.ChunkedArray]) -> dict[str, pa.Array]:
        """Each column as doubles, with null where a cell is not a finite number."""
        texts = {name: _bare(cells) for name, cells in columns.items() if not _is_number(cells)}
        if texts and not self._decimal:
            self._decimal = self._find_decimal(pa.concat_arrays(list(texts.values())))
        numbers = {
            name: _parse(texts[name], self._decimal or "point")
            if name in texts
            else cells.combine_chunks().cast(pa.float64(), safe=False)
            for name, cells in columns.items()
        }
        return {name: pc.if_else(pc.is_finite(v), v, None) for name, v in numbers.items()}

    def _find_decimal(self, values: pa.Array) -> str | None:
        """The mark under which more values are numbers. None while no value has a mark."""
        point, comma = (
            pc.match_substring_regex(values, _pattern(decimal)).true_count for decimal in _MARKS
        )
        if point != comma:
            return "point" if point > comma else "comma"
        doubtful = values.filter(pc.match_substring_regex(values, _EITHER))
        if not len(doubtful):
            return None
        if self._decimal_point and not pc.match_substring(doubtful, ",").true_count:
            return "point"
        raise UserError(
            f"the mark in {doubtful[0].as_py()!r} could be a decimal mark or a thousands "
            "separator. Name the decimal mark with --decimal point or --decimal comma."
        )


def _is_number(column: pa.ChunkedArray) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(check(column.type) for check in checks)


def _bare(column: pa.ChunkedArray) -> pa.Array:
    text = pc.utf8_upper(pc.utf8_normalize(as_text(column), "NFKC"))
    text = pc.replace_substring_regex(text, _DECORATION, "")
    return pc.replace_substring_regex(text, _NEGATIVE, r"-\1\2\3")


def _pattern(decimal: str) -> str:
    mark, group = _MARKS[decimal]
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    return rf"^[-+]?(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:E[-+]?\d{{1,3}}|[KMB])?$"


def _parse(text: pa.Array, decimal: str) -> pa.Array:
    text = pc.if_else(pc.match_substring_regex(text, _pattern(decimal)), text, None)
    text = pc.replace_substring(text, "," if decimal == "point" else ".", "")
    text = pc.replace_substring(text, ",", ".")
    if pc.match_substring_regex(text, "[KMB]$").true_count:
        for suffix, exponent in _SUFFIXES.items():
            text = pc.replace_substring(text, suffix, exponent)
    return text.cast(pa.float64())
