"""`newstape up` as its user meets it: in a browser, through notifications, and when parts die."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.unattended import Up, wait_for
from flows.orchestration.deployments import definition, exchange_schedule
from tasks.market import MarketSettings, sync_market
from warehouse.home import Home
from warehouse.store import Warehouse

HOSTILE = (
    "<script>window.hacked=1</script><img src=x onerror=hacked=1> [link](http://x.invalid) *a* | b"
)


@pytest.fixture(scope="module")
def webhook():
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", received
        server.shutdown()


@pytest.fixture(scope="module")
def home(first_day, tmp_path_factory):
    return first_day.copy(tmp_path_factory.mktemp("up") / "home")


@pytest.fixture(scope="module")
def up(home, webhook):
    with Up(home.home, {"NEWSTAPE_NOTIFY_URL": webhook[0]}) as up:
        yield up


@pytest.mark.parametrize(
    ("exchange", "cron", "zone"),
    [
        ("XNYS", "0 9 * * 1,2,3,4,5", "America/New_York"),
        ("XSAU", "30 9 * * 0,1,2,3,4", "Asia/Riyadh"),
    ],
)
def test_the_schedule_follows_the_exchange(warehouse, now, exchange, cron, zone):
    sync_market(warehouse, MarketSettings(exchange=exchange), now)
    assert exchange_schedule(warehouse, now) == {"cron": cron, "timezone": zone}


def test_the_server_is_closed_to_strangers(up, home):
    assert httpx.post(f"{up.url}/api/deployments/filter").status_code == 401
    preflight = httpx.options(
        f"{up.url}/api/deployments/filter",
        headers={"Origin": "http://elsewhere.invalid", "Access-Control-Request-Method": "POST"},
    )
    assert "access-control-allow-origin" not in preflight.headers
    listening = [c.laddr.ip for c in up.child("server").net_connections() if c.status == "LISTEN"]
    assert set(listening) == {"127.0.0.1"}
    assert (home.home / "prefect/password").stat().st_mode & 0o077 == 0


def test_every_deployment_has_a_described_form(up):
    deployments = up.post("deployments/filter")
    assert {d["name"] for d in deployments} == {d["name"] for d in definition()["deployments"]}
    for deployment in deployments:
        for name, field in deployment["parameter_openapi_schema"]["properties"].items():
            assert field.get("description"), (deployment["name"], name)


def test_sign_in_start_a_deployment_and_open_its_artifacts(up, home):
    day = home.market.days[-5]
    home.advance(day)
    shutil.rmtree(home.home / "inbox/posts")
    # An import would strip the tags.
    with Warehouse(Home(home.home)).write("the test") as db:
        db.execute("UPDATE posts SET text = ?", [HOSTILE])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(lambda url: not url.startswith(up.url), lambda route: route.abort())
        page.goto(up.url)
        page.get_by_role("textbox").fill(up.server.sign_in)
        page.get_by_role("button", name="Login").click()
        page.get_by_role("link", name="Deployments").click()
        page.get_by_role("link", name="daily").first.click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Quick run").click()
        page.get_by_role("button", name="View run").click()
        page.wait_for_url("**/flow-run/*")
        assert up.wait(urlsplit(page.url).path.rpartition("/")[2])["name"] == "Completed"
        page.reload()
        expect(page.get_by_text("Completed", exact=True).first).to_be_visible(timeout=30_000)
        page.get_by_role("tab", name="Artifacts").click()
        for artifact, shown in (("forecasts", "gap (not tradable)"), ("top-posts", HOSTILE)):
            page.get_by_role("heading", name=artifact, exact=True).click()
            expect(page.get_by_text(shown, exact=True).first).to_be_visible(timeout=30_000)
            assert page.evaluate("window.hacked") is None
            page.go_back()


def test_a_holiday_is_skipped(up, home):
    home.advance(home.market.days[-5])
    assert up.run("daily")["name"] == "Completed"
    (home.home / "clock").write_text("2024-06-22T13:00+00:00")
    assert up.run("daily", scheduled=True)["name"] == "Skipped"


def test_lost_skill_is_notified_and_starts_a_retraining(up, webhook):
    code = (
        "from flows.orchestration.bridge import announce;"
        "announce('newstape.drift.skill', 'The gap model lost its skill.', {})"
    )
    subprocess.run([sys.executable, "-c", code], env=os.environ | up.client_environment, check=True)
    told = {"subject": "newstape.drift.skill", "text": "The gap model lost its skill."}
    wait_for(lambda: told in webhook[1])
    (run,) = wait_for(lambda: up.runs_of("retrain"))
    assert run["parameters"]["force"] is True
    assert up.wait(run["id"])["type"] == "COMPLETED"


def test_a_killed_worker_and_server_come_back_and_a_failure_is_notified(up, webhook):
    for child in [up.child("server"), up.child("cpu")]:
        child.kill()
    assert up.run("daily", as_of="2024-06-22")["type"] == "FAILED"
    wait_for(lambda: [told for told in webhook[1] if "not a trading day" in told["text"]])


def test_it_stops_cleanly(up):
    family = psutil.Process(up.process.pid).children(recursive=True)
    up.process.send_signal(signal.SIGTERM)
    assert up.process.wait(120) == 0
    assert psutil.wait_procs(family, timeout=10)[1] == []
