"""The encoders that a home knows, each pinned to the revision that it first met."""

from dataclasses import astuple, dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from models.encoder.checkpoint import Checkpoint, find_checkpoint
from models.encoder.encoder import sentiment_scale
from models.errors import UserError
from tasks.embedding.settings import EncoderSettings
from warehouse.home import Home
from warehouse.store import Warehouse


@dataclass(frozen=True)
class EncoderRecord:
    """A row of `encoders`. Each vector file carries a copy."""

    key: str
    name: str
    revision: str
    is_folder: bool
    max_tokens: int
    width: int
    pooling: str
    has_sentiment: bool

    def source(self, home: Home) -> str:
        """What `load_encoder` takes."""
        if self.is_folder:
            return str(_folder(home, self.name))
        return f"{self.name.partition('@')[0]}@{self.revision}"

    def checkpoint(self, home: Home) -> Checkpoint:
        found = find_checkpoint(self.source(home))
        if found.revision != self.revision:
            raise UserError(
                f"The files in {found.folder} are no longer those of the encoder {self.key}. "
                "Put them back, or run `newstape embed` and `newstape train` to move to the new."
            )
        return found


def known_encoders(db: DuckDBPyConnection) -> dict[str, EncoderRecord]:
    rows = db.execute("SELECT * EXCLUDE (in_use) FROM encoders ORDER BY rowid").fetchall()
    return {row[0]: EncoderRecord(*row) for row in rows}


def encoder_in_use(db: DuckDBPyConnection) -> EncoderRecord | None:
    rows = db.execute("SELECT * EXCLUDE (in_use) FROM encoders WHERE in_use").fetchall()
    return EncoderRecord(*rows[0]) if rows else None


def put_in_use(db: DuckDBPyConnection, key: str) -> None:
    db.execute("UPDATE encoders SET in_use = NOT in_use WHERE in_use != (encoder = ?)", [key])


def register(db: DuckDBPyConnection, record: EncoderRecord) -> None:
    if record.key not in known_encoders(db):
        db.execute("INSERT INTO encoders VALUES (?, ?, ?, ?, ?, ?, ?, ?, false)", astuple(record))


def configured_encoder(wh: Warehouse, settings: EncoderSettings) -> EncoderRecord:
    """The encoder that the settings name. Only a name that is new to the home needs the hub."""
    with wh.read() as db:
        known = known_encoders(db)
    folder = _folder(wh.home, settings.name)
    if not folder.is_dir():
        for record in known.values():
            same = (record.name, record.max_tokens) == (settings.name, settings.max_tokens)
            if same and not record.is_folder:
                return record
    found = find_checkpoint(str(folder) if folder.is_dir() else settings.name)
    record = EncoderRecord(
        key=found.key(settings.max_tokens),
        name=str(found.folder) if found.local and not folder.is_dir() else settings.name,
        revision=found.revision,
        is_folder=found.local,
        max_tokens=settings.max_tokens,
        width=found.width,
        pooling=found.pooling,
        has_sentiment=sentiment_scale(found.labels) is not None,
    )
    if known.get(record.key) != record:
        with wh.write("recording the encoder") as db:
            register(db, record)
            db.execute(
                "UPDATE encoders SET name = ?, max_tokens = ? WHERE encoder = ?",
                [record.name, record.max_tokens, record.key],
            )
    return record


def _folder(home: Home, name: str) -> Path:
    return home.root / Path(name).expanduser()
