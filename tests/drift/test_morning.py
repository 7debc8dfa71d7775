"""The morning report and the Evidently report, read in a browser."""

import re
import shutil
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tasks.market import MarketSettings
from tasks.quality.health import check_health
from tasks.reports.morning import write_report

HOSTILE = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1> {{ 7*7 }} $a$"
SOURCE = "</script><script>window.ran=1</script><a href='http://localhost:9/'>x</a>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it ran no text and asked for nothing else."""
    # With the content policy off, so that the escaping is what is tested.
    page = browser.new_page(bypass_csp=True, offline=True)
    requests, errors, opened = [], [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_page(path):
        opened.append(Path(path).as_uri())
        page.goto(opened[-1])
        return page

    yield open_page
    assert page.evaluate("window.ran") is None
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == opened
    assert errors == []
    page.close()


@pytest.fixture(scope="module")
def morning(watched_once, market, tmp_path_factory):
    """A home, moved after its reports were written, with markup in all that users supply."""
    folder = tmp_path_factory.mktemp("morning")
    watched, day = watched_once.copy(folder / "home"), market.days[-1]
    watched.plant("one of two feeds stops", market.days[-3])
    watched.change("UPDATE news SET source = ? WHERE source = 'generated-wire'", [SOURCE])
    watched.change(
        "UPDATE news SET title = ?, url = 'javascript:window.ran=1' WHERE day = ?", [HOSTILE, day]
    )
    watched.change(
        "INSERT INTO forecasts SELECT DISTINCT ticker, $day, 'return', 1, 'simple', "
        "(ascii(ticker[5]) - 70) / 1000, NULL, $now, false, false FROM prices",
        {"day": day, "now": watched.now},
    )
    watched.change(
        "INSERT INTO forecast_drivers SELECT ticker, day, 'return', text_id, 0.002 FROM news "
        "WHERE day = ?",
        [day],
    )
    watched.change(
        "INSERT INTO backtest_verdicts VALUES "
        "('a', 'gap', $now, $first, $day, false, 'Text did not help.', 'reports/pruned.html'), "
        "('b', 'gap', $now + INTERVAL 1 DAY, $first, $day + 1, true, 'From the future.', '')",
        {"now": watched.now, "first": market.days[0], "day": day},
    )
    watched.change(
        "INSERT INTO internal.source_states "
        "VALUES ($text, 'ZZAAA', 'failed', $text, NULL, NULL, $at)",
        {"text": HOSTILE, "at": watched.now},
    )
    watched.change(
        "UPDATE posts SET text = $text, author = $text WHERE day = $day",
        {"text": HOSTILE, "day": day},
    )
    watched.change(
        "INSERT INTO post_scores SELECT post_id, ticker, 'default', 'm', 'mpp', 1, NULL FROM posts;"
        "INSERT INTO post_features BY NAME "
        "SELECT post_id, ticker, 'mpp' AS metric, 'm' AS model_id, 1 AS wording FROM posts"
    )
    check_health(watched.wh, MarketSettings(), watched.moment())
    watched.check(since=market.days[-2])
    write_report(watched.wh, watched.moment())
    moved = watched.copy(folder / "moved")
    shutil.rmtree(watched.wh.home.root)
    moved.page = moved.wh.home.reports / "morning" / f"{day}.html"
    return moved


def test_forecasts_are_ranked_with_their_headlines(morning, visit):
    page = visit(morning.page)
    rows = page.locator("#forecasts details tbody tr")
    cells = [row.split() for row in rows.all_text_contents()]
    assert [row[:3] for row in (cells[0], cells[-1])] == [
        ["1", "ZZAAX", "+1.80%"],
        ["24", "ZZAAA", "-0.50%"],
    ]
    with_news = morning.rows("SELECT DISTINCT ticker FROM forecast_drivers ORDER BY ticker DESC")
    assert [(row[1],) for row in cells if HOSTILE in " ".join(row)] == with_news
    expect(page.locator("#forecasts")).to_contain_text("not tradable")


def test_markup_stays_text_in_every_section(morning, visit):
    page = visit(morning.page)
    for section in ("#forecasts", "#posts", "#health"):
        expect(page.locator(section)).to_contain_text(HOSTILE)
    expect(page.locator(".callout")).to_contain_text(f"{SOURCE} went silent")
    assert page.locator("script, img, a[href^=javascript], a[href^=http]").count() == 0


def test_the_track_record_agrees_with_the_forecasts(morning, visit):
    with morning.wh.read() as db:
        made = db.sql("FROM forecasts WHERE target = 'gap' AND day >= '2023-06-28'").df()
    daily = made.groupby("day").apply(lambda day: day.value.corr(day.realised, method="spearman"))
    t = daily.mean() / daily.std() * np.sqrt(len(daily))
    line = visit(morning.page).locator("#live tbody tr").first
    expect(line).to_have_text(
        f"gap {len(daily)} rank IC {daily.mean():+.3f} zero +0.000 ahead, t {t:.1f}"
    )


def test_the_verdict_is_the_newest_that_was_knowable(morning, visit):
    verdict = visit(morning.page).locator("#verdict")
    expect(verdict).to_contain_text("no proven gain Text did not help.")
    expect(verdict).not_to_contain_text("From the future")


def test_links_work_in_a_moved_home(morning, visit):
    links = visit(morning.page).eval_on_selector_all("a", "all => all.map(a => a.href)")
    targets = {Path(unquote(urlparse(link).path)) for link in links}
    assert {morning.wh.home.relative(path) for path in targets} == {
        "reports/drift/2024-06-27.html",
        "reports/drift/2024-06-28.html",
        "reports/quality/index.html",
    }
    assert all(path.exists() for path in targets)


def test_evidently_shows_the_calibrated_verdicts_and_a_source_as_text(morning, visit):
    page = visit(morning.wh.home.reports / "drift" / "2024-06-28.html")
    ((scored, breached),) = morning.rows(
        "SELECT count(*), count_if(breached) FROM drift WHERE day = '2024-06-28'"
    )
    expect(page.get_by_text(f"({breached} out of {scored})")).to_be_visible(timeout=60_000)
    row = page.locator("tr", has_text="source mix")
    expect(row).to_contain_text(re.compile(r"(?<!Not )Detected"))
    row.get_by_role("button").first.click()
    expect(page.locator(".xtick", has_text="window.ran").first).to_have_text(SOURCE, timeout=60_000)
    assert page.locator("svg a").count() == 0


def test_replayed_days_stay_out_of_the_live_record(watched, visit):
    watched.change("UPDATE forecasts SET replayed = true")
    page = visit(write_report(watched.wh, watched.moment()).summary)
    expect(page.locator("#live")).to_have_count(0)
    expect(page.locator("#replayed")).to_contain_text("rank IC")


def test_a_few_tickers_claim_no_rank_ic(watched, market, visit):
    watched.change("DELETE FROM forecasts WHERE ticker > 'ZZAAE'")
    page = visit(write_report(watched.wh, watched.moment(market.days[-2])).summary)
    expect(page.locator("#forecasts")).to_contain_text("fewer than 20 tickers")
    expect(page.locator("#live")).not_to_contain_text("rank IC")


def test_a_report_is_rewritten_only_when_it_would_change(watched, market):
    day = market.days[-5]
    path = Path(write_report(watched.wh, watched.moment(day)).summary)
    written = path.stat().st_mtime_ns
    watched.change("UPDATE forecasts SET realised = 9 WHERE day >= ?", [day])
    write_report(watched.wh, watched.moment(day, earlier=timedelta(minutes=1)))
    assert path.stat().st_mtime_ns == written

    watched.change("UPDATE forecasts SET value = 0.1234 WHERE day = ? AND target = 'gap'", [day])
    write_report(watched.wh, watched.moment(day))
    assert "+12.34%" in path.read_text(encoding="utf-8")


def test_the_command_opens_the_latest_report(morning, newstape, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    home = ("--home", morning.wh.home.root)

    result = newstape("report", *home, env={"BROWSER": str(browser)})
    assert result.stdout.strip() == str(morning.page)
    assert (tmp_path / "opened").read_text().strip() == morning.page.as_uri()

    result = newstape("report", *home, "--day", "2020-01-02", check=False)
    assert result.returncode != 0
    assert "`newstape run --as-of 2020-01-02` writes one" in result.stderr
