"""What can be measured of a post before anything is fitted, and what could not be had for it."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.encoder.checkpoint import Checkpoint, find_checkpoint
from models.encoder.job import shard_arrays
from models.encoder.tokens import count_tokens
from models.erai.corpus import Corpus, Floats, Versions
from models.erai.grammar import substance
from models.erai.reader import Posts
from models.erai.sentences import label_worth
from models.erai.text import LANGUAGES, by_language
from models.errors import UserError
from tasks.pool import Pool
from tasks.progress import progress
from tasks.ranking.lexicons import imported_lexicons
from tasks.ranking.settings import RankingSettings
from warehouse.store import Warehouse

_SHARD_TEXTS = 4000


class Measurer:
    """Holds the imported lexicons and the checkpoints that can be had. `notes` names the others."""

    def __init__(
        self, wh: Warehouse, settings: RankingSettings, tokenizer: str, pool: Pool | None = None
    ) -> None:
        self.wh = wh
        self.settings = settings
        self.tokenizer = tokenizer
        self.pool = pool or Pool()
        self.notes: list[str] = []
        with wh.read() as db:
            self.lexicons = imported_lexicons(db)
        self.checkpoints = {
            "fls": self._find("fls", "fls_model", settings.fls_model),
            "finbert_tone": self._find("finbert_tone", "tone_model", settings.tone_model),
        }
        self._phrases = {
            language: {
                token
                for lexicon in self.lexicons
                for token in lexicon.scores
                if lexicon.language == language and (language == "zh" or " " in token)
            }
            for language in LANGUAGES
        }

    @property
    def digest(self) -> str:
        """Changes with anything here that would change a feature."""
        parts = [found.key() if found else "" for found in self.checkpoints.values()]
        parts += [lexicon.model_dump_json() for lexicon in self.lexicons]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    def corpus(self, versions: Sequence[Versions]) -> Corpus:
        return Corpus.of(versions, self._phrases)

    def posts(self, frame: pd.DataFrame) -> Posts:
        """`frame` has `text`, `translation` and `side`; its other columns are kept."""
        versions = read_versions(frame)
        own = [next(iter(each.items())) for each in versions]
        english = [each.get("en") for each in versions]
        measured = frame.reset_index(drop=True).assign(
            subwords=self._subwords(pd.DataFrame(own, columns=["language", "text"])),
            pos=[substance(text, language) for language, text in own],
            **{feature: self._classify(feature, english) for feature in self.checkpoints},
        )
        return Posts(self.corpus(versions), measured)

    def _in_home(self, name: str) -> str:
        folder = self.wh.home.root / name
        return str(folder) if folder.is_dir() else name

    def _find(self, feature: str, setting: str, name: str) -> Checkpoint | None:
        if not name:
            return None
        try:
            found = find_checkpoint(self._in_home(name))
            label_worth(feature, found.labels)
        except UserError as error:
            self._without(name, setting, error)
            return None
        return found

    def _without(self, name: str, setting: str, error: UserError) -> None:
        # The encoder's own advice, which follows the cause, is about another setting.
        cause = str(error).removeprefix(f"Cannot load the encoder {name}: ").split(". Set `")[0]
        self.notes.append(
            f"Ranking without {name}: {cause}. Set `{setting}` under [ranking] to a copy's "
            'folder, or to "" to stop asking for it.'
        )

    def _subwords(self, own: pd.DataFrame) -> Floats:
        counts = np.full(len(own), np.nan)
        chinese, name = (own["language"] == "zh").to_numpy(), self.settings.chinese_tokenizer
        if name and chinese.any():
            try:
                counts[chinese] = count_tokens(self._in_home(name), own["text"][chinese].tolist())
            except UserError as error:
                self._without(name, "chinese_tokenizer", error)
        rest = np.isnan(counts)
        counts[rest] = count_tokens(self.tokenizer, own["text"][rest].tolist())
        return counts

    def _classify(self, feature: str, english: Sequence[str | None]) -> Floats:
        scores = np.full(len(english), np.nan)
        checkpoint = self.checkpoints[feature]
        if checkpoint is None:
            return scores
        readable = np.array([text is not None for text in english], dtype=bool)
        texts = np.array(english, dtype=object)[readable]
        hashes = pd.util.hash_array(texts)
        reading = f"{feature} {checkpoint.key()}"
        known = self._stored(reading, hashes)
        new = pd.Series(texts, hashes).groupby(level=0).first().drop(known.index)
        if len(new):
            self._classify_new(feature, checkpoint, reading, new)
            known = self._stored(reading, hashes)
        scores[readable] = known[hashes]
        return scores

    def _stored(self, reading: str, hashes: np.ndarray) -> "pd.Series[float]":
        with self.wh.read() as db:
            db.register("wanted", pd.DataFrame({"text_hash": hashes}))
            stored = db.execute(
                "SELECT text_hash, min(score) AS score FROM internal.sentence_scores "
                "SEMI JOIN wanted USING (text_hash) WHERE reading = ? GROUP BY text_hash",
                [reading],
            ).df()
        return stored.set_index("text_hash")["score"]

    def _classify_new(
        self, feature: str, checkpoint: Checkpoint, reading: str, texts: "pd.Series[str]"
    ) -> None:
        parts = (texts.iloc[at : at + _SHARD_TEXTS] for at in range(0, len(texts), _SHARD_TEXTS))
        shards = (shard_arrays(part.index.to_numpy(), part.tolist()) for part in parts)
        options = {"feature": feature}
        if not checkpoint.local:
            options["checkpoint"] = f"{checkpoint.name}@{checkpoint.revision}"
        folders = {"checkpoint": checkpoint.folder} if checkpoint.local else None
        job = "models.erai.sentences:score_shard"
        with progress(f"Reading posts with {checkpoint.name}", len(texts)) as advance:
            for result in self.pool.map(job, shards, options, folders):
                with self.wh.write("storing sentence scores") as db:
                    db.register("result", pd.DataFrame(result)[["text_ids", "scores"]])
                    db.execute(
                        "INSERT INTO internal.sentence_scores SELECT ?, * FROM result",
                        [reading],
                    )
                advance(len(result["scores"]))


def read_versions(frame: pd.DataFrame) -> list[Versions]:
    """Each row's `text` and `translation`, by language."""
    translations = frame["translation"].astype(object).fillna("").tolist()
    return list(map(by_language, frame["text"].tolist(), translations))
