"""newstape.toml: reading it, and writing it with every setting explained."""

import json
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from flows import clock
from models.errors import UserError
from tasks.drift.settings import DriftSettings
from tasks.embedding.settings import EncoderSettings
from tasks.forecasting.settings import ForecastSettings
from tasks.housekeeping.settings import HousekeepingSettings
from tasks.market import MarketSettings, sync_market
from tasks.ranking.settings import RankingSettings
from tasks.sources.settings import SourceSettings
from tasks.step import Section
from warehouse.files import atomic_path
from warehouse.home import Home
from warehouse.store import Warehouse

PREAMBLE = """\
# Settings of this newstape home. A line that is commented out shows the default.
# Keys and passwords never go here: they come from the environment or Prefect Secret blocks.
"""


class Settings(Section):
    market: MarketSettings = MarketSettings()
    sources: SourceSettings = SourceSettings()
    encoder: EncoderSettings = EncoderSettings()
    forecast: ForecastSettings = ForecastSettings()
    ranking: RankingSettings = RankingSettings()
    drift: DriftSettings = DriftSettings()
    housekeeping: HousekeepingSettings = HousekeepingSettings()


def load_settings(home: Home) -> Settings:
    home.require()
    try:
        values = tomllib.loads(home.settings.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{home.settings} is not valid UTF-8 TOML: {error}") from None
    return parse_settings(values, str(home.settings))


def parse_settings(values: Mapping[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise UserError(f"Correct {origin}. {faults}") from None


def create_home(home: Home, settings: Settings) -> None:
    if home.settings.exists():
        raise UserError(f"{home.settings} exists already. Edit it, or choose another --home.")
    wh = Warehouse(home)
    sync_market(wh, settings.market, clock.now())
    wh.publish()
    home.inbox.mkdir(exist_ok=True)
    with atomic_path(home.settings) as partial:
        partial.write_text(render_settings(settings), encoding="utf-8")


def render_settings(settings: Settings) -> str:
    return PREAMBLE + "\n".join(_table(settings, ())) + "\n"


def _table(section: Section, path: tuple[str, ...]) -> Iterator[str]:
    fields = type(section).model_fields
    tables = [name for name in fields if isinstance(getattr(section, name), Section)]
    if path:
        yield f"\n[{'.'.join(path)}]"
    for name, value in section.model_dump(mode="json", exclude=set(tables)).items():
        yield from (f"# {line}" for line in textwrap.wrap(fields[name].description or "", 96))
        prefix = "" if name in section.model_fields_set and value is not None else "# "
        yield f"{prefix}{name} = {_toml(value)}".rstrip()
    for name in tables:
        yield from _table(getattr(section, name), (*path, name))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return "" if value is None else json.dumps(value, ensure_ascii=False)
