import csv
import io
import json
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from flows.cli import newstape as cli
from flows.settings import Settings, parse_settings, render_settings


@pytest.fixture
def home(warehouse, monkeypatch):
    warehouse.home.settings.touch()
    warehouse.publish()
    monkeypatch.setenv("NEWSTAPE_HOME", str(warehouse.home.root))
    return warehouse.home


def sql(*arguments):
    return CliRunner().invoke(cli, ["sql", *arguments], catch_exceptions=False).stdout


def test_init_writes_what_was_asked_and_never_overwrites(newstape, tmp_path):
    newstape("init", "--tickers", "aapl, brk.b", "--no-sources", "--home", tmp_path / "mine")
    written = tomllib.loads((tmp_path / "mine/newstape.toml").read_text())
    assert written["market"] == {"tickers": ["AAPL", "BRK-B"]}
    assert written["sources"]["enabled"] is False
    again = newstape("--home", tmp_path / "mine", "init", check=False)
    assert (again.returncode, "exists already" in again.stderr) == (1, True)


def test_each_default_in_the_written_settings_can_be_uncommented():
    lines = render_settings(Settings()).splitlines()
    names = {name for section in dict(Settings()).values() for name in dict(section)}
    live = [line[2:] if line[2:].partition(" = ")[0] in names else line for line in lines]
    assert live != lines
    assert (
        parse_settings(tomllib.loads("\n".join(live)), "").model_dump() == Settings().model_dump()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status"], "newstape init"),
        (["run"], "newstape init"),
        (["init", "--exchange", "MOON"], "no exchange 'MOON'"),
    ],
)
def test_a_mistake_gets_one_message(newstape, arguments, message):
    result = newstape(*arguments, check=False)
    assert result.returncode == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [("[market]\ntikers = []", "market.tikers: there is no such"), ("[market", "not valid")],
)
def test_a_faulty_setting_is_named(home, newstape, text, message):
    home.settings.write_text(text)
    assert message in newstape("models", "release", check=False).stderr


def test_a_faulty_query_is_explained(home, newstape):
    assert "nowhere" in newstape("sql", "from nowhere", check=False).stderr
    assert "only answers queries" in newstape("sql", "delete from news", check=False).stderr


def test_text_stays_text(home):
    query = "select '=1+1' a, '@x' b, -1.5 c, 'plain, \"quoted\"' d, chr(27) || '[2J[red]' e"
    assert list(csv.reader(io.StringIO(sql("--csv", query))))[1][:4] == [
        "'=1+1",
        "'@x",
        "-1.5",
        'plain, "quoted"',
    ]
    assert json.loads(sql("--json", query))[0]["a"] == "=1+1"
    assert "\ufffd[2J[red]" in sql(query)


def test_json_is_strict_and_exact(home):
    query = "select 'nan'::double n, date '2024-01-02' d, 1.25 x, [1, 2] l, 9007199254740993 i"
    assert json.loads(sql("--json", query)) == [
        {"n": None, "d": "2024-01-02", "x": 1.25, "l": [1, 2], "i": 9007199254740993}
    ]
    assert json.loads(sql("--json", "from news")) == []


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["sql", "from prices"], ["models"]])
def test_reading_loads_no_heavy_library(home, arguments):
    code = (
        "import sys; from flows.cli import newstape;"
        f"newstape({arguments}, standalone_mode=False);"
        "print({'torch', 'prefect', 'great_expectations', 'evidently', 'pandas'} & {*sys.modules})"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == "set()", result.stderr
