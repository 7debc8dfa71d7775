"""The past stories nearest to a text, and what the price did next."""

from datetime import datetime
from typing import Any

from duckdb import DuckDBPyConnection

from models.encoder import load_encoder
from models.errors import UserError
from tasks.embedding.encoders import encoder_in_use
from warehouse.home import Home

COLUMNS = ("similarity", "day", "ticker", "gap", "return_1d", "return_5d", "title")


def similar(
    db: DuckDBPyConnection, home: Home, text: str, most: int, before: datetime | None = None
) -> list[tuple[Any, ...]]:
    """COLUMNS for each ticker of the `most` nearest stories, as known at `before`."""
    if not text.strip():
        raise UserError('Give some text to look for, as in `newstape similar "profit warning"`.')
    record = encoder_in_use(db)
    if record is None:
        raise UserError("No stories have been encoded yet. Run `newstape embed` first.")
    encoder = load_encoder(record.checkpoint(home), max_tokens=record.max_tokens, device="cpu")
    (vector,) = encoder.encode([text]).vectors
    query = f"SELECT {', '.join(COLUMNS)} FROM similar_stories(?::FLOAT[], k := ?, before := ?)"
    return db.execute(query, [vector.tolist(), most, before]).fetchall()
