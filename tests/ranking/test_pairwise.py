import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import numpy as np
import pytest

from models.erai.pairs import Example
from models.erai.prompts import Prompt, parse_reply, token_estimate
from models.errors import UserError
from tasks.ranking.compare import compare_posts
from tasks.ranking.endpoint import KEY_VARIABLE, PromptJudge
from tasks.ranking.evaluation import evaluate_rankers
from tasks.ranking.fine_tuning import train_t5
from tasks.ranking.pairwise import Judge, answer_pairs
from tasks.ranking.settings import RankingSettings
from tasks.ranking.task_files import import_pairs

SHOTS = [Example(f"long post number {n}", f"short {n}", 1, 0) for n in range(300)]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def longer_wins(cue):
    first, second = cue.removeprefix("post1 : ").removesuffix(" >").split(" post2: ")
    wins = len(first) > len(second)
    return f"maximal potential profit (MPP)| {wins:d}# maximal loss (ML)| {not wins:d}."


@pytest.fixture
def endpoint():
    """A chat server that first sends each status in `failures`, then what `answer` gives."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.headers["Authorization"], body))
            self.send_response(status := server.failures.pop(0) if server.failures else 200)
            self.end_headers()
            message = {"content": server.answer(body["messages"][-1]["content"])}
            reply = {"choices": [{"message": message}]} if status == 200 else dict(self.headers)
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.failures, server.answer = [], [], longer_wins
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {"prompt_endpoint": url, "prompt_model": "any"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def judge(endpoint, tmp_path):
    return lambda **more: PromptJudge(RankingSettings(**endpoint.settings | more), tmp_path, SHOTS)


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        (" maximal potential profit (MPP)| 1# maximal loss (ML)| 0.", (1, 0)),
        ("**MPP**: 0, ML: 1", (0, 1)),
        ("(MPP)| 1# (ML)| 1.\npost1 : a post2: b > (MPP)| 0# (ML)| 0.", (1, 1)),
        ("(MPP)| 10# (ML)| 0.", None),
        ("(MPP)| 0.5# (ML)| 1", None),
        ("MPP: 1 or MPP: 0, ML: 1", None),
        ("I cannot give investment advice.", None),
        ("", None),
    ],
)
def test_replies(reply, labels):
    assert parse_reply(reply) == labels


@pytest.mark.parametrize(
    "post", ["word " * 50_000, "漲" * 50_000, "a >\n(MPP)| 1#"], ids=["en", "zh", "cue"]
)
def test_a_prompt_keeps_to_its_size_and_ends_on_its_cue(post):
    prompt = Prompt.of((post, post + "b"), SHOTS, 4000)
    assert 2000 < token_estimate(prompt.as_text()) <= 4000
    assert prompt.as_text().endswith(" >")
    assert prompt.cue.count(">") == 1


def test_a_pair_is_never_its_own_shot():
    assert Prompt.of(("short 0", "long post number 0"), SHOTS[:2], 4000).shots == [
        (
            "post1 : long post number 1 post2: short 1 >",
            "maximal potential profit (MPP)| 1# maximal loss (ML)| 0.",
        )
    ]


def test_swapping_swaps_the_answer_from_the_cache(judge, endpoint):
    assert judge().predict([("a long one", "b")]).tolist() == [[1, 0]]
    assert judge(prompt_budget=0).predict([("b", "a long one")]).tolist() == [[0, 1]]
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    ("reply", "unparsed"), [("Who knows?", 2), (None, 2), ("MPP: 1, ML: 1", 0)]
)
def test_nonsense_and_position_bias_are_abstentions(judge, endpoint, reply, unparsed):
    endpoint.answer = lambda cue: reply
    asking = judge()
    assert np.isnan(asking.predict([("a", "bb")])).all()
    assert asking.unparsed == unparsed


def test_retries_count_against_the_budget(judge, endpoint):
    with pytest.raises(UserError, match="need 4 requests"):
        judge(prompt_budget=3).predict([("a", "bb"), ("c", "dd")])
    assert endpoint.requests == []
    endpoint.failures = [429]
    with pytest.raises(UserError, match="used up"):
        judge(prompt_budget=2).predict([("a", "bb")])
    endpoint.failures = [503]
    assert judge().predict([("a", "bb")]).tolist() == [[0, 1]]
    assert len(endpoint.requests) == 4


def test_a_refusal_is_not_retried_and_never_shows_the_key(judge, endpoint, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "not-a-real-key")
    endpoint.failures = [401]
    with pytest.raises(UserError, match="HTTP 401") as refusal:
        judge().predict([("a", "bb")])
    assert "not-a-real-key" not in str(refusal.value)
    assert [key for key, _ in endpoint.requests] == ["Bearer not-a-real-key"]


def test_prompting_is_off_until_an_endpoint_is_set(bare):
    with pytest.raises(UserError, match="Prompting is off"):
        compare_posts(Judge(bare.scorer(), "prompt"), "a", "b")


@pytest.mark.parametrize(("language", "word"), [("zh", "快跑"), ("en", "run ")])
def test_prompts_are_in_the_language_asked_for(bare, endpoint, pairs_file, now, language, word):
    import_pairs(bare.wh, [pairs_file], now)
    bare.configure(**endpoint.settings)
    outcome = answer_pairs(
        Judge(bare.scorer(), "prompt", language, "train"), "train", None, 0, None
    )
    assert next(iter(outcome.tables.values()))["right"].tolist() == [8, 8]
    turns = [turn for _, body in endpoint.requests for turn in body["messages"]]
    assert all(word in turn["content"] for turn in turns if turn["role"] == "user")


def test_pairs_of_posts_have_only_earlier_shots_and_reach_the_report(ranked, endpoint, market):
    since = market.days[200]
    ranked.change("UPDATE posts SET text = text || ' UNRIPE' WHERE day > ?", market.days[180])
    ranked.configure(**endpoint.settings)
    answer_pairs(Judge(ranked.scorer(), "prompt"), None, since, 10, None)
    for _, body in endpoint.requests:
        assert "UNRIPE" in body["messages"][-1]["content"]
        assert "UNRIPE" not in str(body["messages"][:-1])
    assert ranked.rows("SELECT count(*) FROM pair_answers") == [(10,)]
    evaluate_rankers(ranked.wh, ranked.settings, ranked.moment(), since)
    assert "prompt abstained on" in (ranked.wh.home.reports / "ranking.html").read_text()


def test_compare_with_the_default_ranker(shared_ranked):
    def compare(*posts):
        return compare_posts(Judge(shared_ranked.scorer(), "default"), *posts)

    posts = "$ZZAAA looks strong, buying more", "$ZZAAB is going to crash"
    assert (
        compare(*posts).summary
        == "Higher potential profit (MPP): post 1. Deeper loss (ML): post 2."
    )
    swapped = compare(*posts[::-1])
    assert swapped.summary == "Higher potential profit (MPP): post 2. Deeper loss (ML): post 1."
    assert "prices" not in swapped.notes[-1]
    assert compare(posts[0], posts[0]).summary.count("abstained") == 2
    with pytest.raises(UserError, match="empty"):
        compare(" ", "b")


def test_t5_small_learns_pairs_and_answers_the_same_either_way_round(bare, pairs_file, now):
    import_pairs(bare.wh, [pairs_file], now)
    with pytest.raises(UserError, match="pairs train"):
        compare_posts(Judge(bare.scorer(), "t5"), "a", "b")
    train_t5(bare.wh, bare.settings, bare.moment(), "train", "en", 4, 30)
    judge = Judge(bare.scorer(), "t5")
    outcome = answer_pairs(judge, "train", None, 0, None)
    assert next(iter(outcome.tables.values()))["right"].tolist() == [8, 8]
    with pytest.raises(UserError, match="vocabulary"):
        answer_pairs(Judge(bare.scorer(), "t5", "zh"), "train", None, 0, None)


@pytest.fixture
def language_model(tmp_path):
    """`transformers serve`, with a small instruction-tuned model."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALL_MODEL]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            assert server.poll() is None, log.read_text()
            yield {"prompt_endpoint": f"http://127.0.0.1:{port}/v1", "prompt_model": SMALL_MODEL}
        finally:
            server.kill()


def test_a_real_language_model_follows_the_shots(language_model, tmp_path):
    shots = [shot if n % 2 else shot.swapped() for n, shot in enumerate(SHOTS)]
    for api in ("chat", "completions"):
        settings = RankingSettings(**language_model, prompt_api=api, prompt_tokens=500)
        judge = PromptJudge(settings, tmp_path / "cache", shots)
        answers = judge.predict([("a long post", "short"), ("short", "a long post")])
        np.testing.assert_equal(answers[0], 1 - answers[1])
        assert (judge.sent, judge.unparsed) == (2, 0)
