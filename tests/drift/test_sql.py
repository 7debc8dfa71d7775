"""The SQL pages, the known-at macros, and the snapshot in an older client."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tasks.reports.sql_reference import reference

DOCS = Path(__file__).parents[2] / "docs"
OLD_CLIENT = Path(sys.prefix) / "duckdb1"
RECIPES = dict(
    re.findall(r"^### (.+?)\n.*?```sql\n(.*?)```", (DOCS / "sql.md").read_text(), re.M | re.S)
)
IN_OLD_CLIENT = """
import json, sys, duckdb
assert duckdb.__version__.startswith("1.4."), duckdb.__version__
db = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
count = lambda query: len(db.execute(query).df())
print(json.dumps({name: count(query) for name, query in json.load(sys.stdin).items()}))
"""


@pytest.fixture(scope="module")
def published(watched_once, market, tmp_path_factory):
    """A snapshot with rows for every recipe to find."""
    watched = watched_once.copy(tmp_path_factory.mktemp("sql") / "home")
    watched.change((Path(__file__).with_name("recipe_rows.sql")).read_text())
    watched.wh.publish()
    return watched


def test_the_reference_is_current(empty_warehouse):
    with empty_warehouse.read() as db:
        assert reference(db) == (DOCS / "sql-reference.md").read_text(encoding="utf-8"), (
            "Run: python -m tasks.reports.sql_reference > docs/sql-reference.md"
        )


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_finds_rows(published, name):
    with published.wh.snapshot() as db:
        assert len(db.execute(RECIPES[name]).df()) > 0


def test_known_at_goes_by_arrival_not_by_publication(published):
    late = "published_at <= '2024-06-03 13:00Z' AND first_seen_at > '2024-06-03 13:00Z'"
    ((by_then, arrived_late),) = published.rows(
        f"SELECT count_if(published_at <= '2024-06-03 13:00Z'), count_if({late}) FROM news"
    )
    assert arrived_late > 0
    assert published.rows("SELECT count(*) FROM known_at('news', '2024-06-03 09:00:00-04')") == [
        (by_then - arrived_late,)
    ]
    assert published.rows("SELECT max(day)::TEXT FROM known_at('prices', '2024-06-03 13:00Z')") == [
        ("2024-05-31",)
    ]


def test_forecasts_known_at_hides_later_forecasts_and_labels(published):
    assert published.rows(
        "SELECT target, max(day)::TEXT, (max(day) FILTER (realised IS NOT NULL))::TEXT "
        "FROM forecasts_known_at('2024-06-05 13:00Z') GROUP BY target ORDER BY target"
    ) == [
        ("gap", "2024-06-05", "2024-06-04"),
        ("return", "2024-06-05", "2024-06-03"),
        ("volatility", "2024-06-05", "2024-06-04"),
    ]


def test_a_label_is_known_after_its_horizon(published):
    assert published.rows(
        "SELECT DISTINCT target, known_on::TEXT FROM forecast_scores "
        "WHERE day = '2024-06-18' ORDER BY target"
    ) == [("gap", "2024-06-20"), ("return", "2024-06-21"), ("volatility", "2024-06-20")]


@pytest.mark.skipif(not OLD_CLIENT.exists(), reason="`make test` installs the DuckDB 1.4 client")
def test_duckdb_1_4_reads_every_table_view_macro_and_recipe(published, tmp_path):
    macros = {
        "known_at": "FROM known_at('posts', now())",
        "forecasts_known_at": "FROM forecasts_known_at(now())",
        "plain_title": "SELECT DISTINCT plain_title(title) FROM news",
        "prices_differ": "FROM prices WHERE prices_differ(open, close)",
        "stance_side": "FROM posts WHERE stance_side(stance) = 1",
        "story": "SELECT DISTINCT story(title, summary) FROM news",
        "text_id": "FROM news WHERE text_id = text_id(title)",
        "similar_stories": "FROM similar_stories(list_resize([1.0], 64, 1.0), k := 3)",
        "stories_like": "FROM stories_like((SELECT arg_max(text_id, published_at) FROM news))",
    }
    with published.wh.snapshot() as db:
        defined = db.execute("SELECT function_name FROM duckdb_functions() WHERE NOT internal")
        assert {name for (name,) in defined.fetchall()} == set(macros)
        tables = db.execute("SELECT table_schema, table_name FROM information_schema.tables")
        queries = {name: f'FROM "{schema}"."{name}"' for schema, name in tables.fetchall()}
        queries |= macros | RECIPES
        expected = {name: len(db.execute(query).df()) for name, query in queries.items()}

    result = subprocess.run(
        [sys.executable, "-c", IN_OLD_CLIENT, published.wh.home.snapshot],
        input=json.dumps(queries),
        env=os.environ | {"PYTHONPATH": str(OLD_CLIENT)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == expected
    assert min(expected[name] for name in (*macros, "embeddings", "forecast_scores")) > 0
