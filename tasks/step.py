"""What every step takes and returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import pandas as pd


class Section(BaseModel):
    """A table of newstape.toml. Every field has a default and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class Event:
    """Something that automations may act on, such as `newstape.drift.feed`."""

    name: str
    message: str
    payload: dict[str, Any] = field(default_factory=dict)


@dataclass
class Outcome:
    """What a step did. `notes` inform; `problems` mark the run as degraded."""

    summary: str
    tables: dict[str, "pd.DataFrame"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
