"""Asking a language model behind any OpenAI-compatible API, with a cache, retries and a budget."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from models.erai.corpus import Floats
from models.erai.pairs import Example, Pair, answer_both_ways
from models.erai.prompts import Prompt, parse_reply
from models.errors import UserError
from tasks.ranking.settings import RankingSettings
from tasks.sources.pace import Pace, status_error
from tasks.sources.settings import SourceSettings
from tasks.sources.source import SourceError, TransientError
from warehouse.files import atomic_path

KEY_VARIABLE = "NEWSTAPE_PROMPT_API_KEY"
_PACE = SourceSettings(attempts=4, backoff_seconds=0.5, requests_per_minute=6000)
_TIMEOUT_SECONDS = 180


def require_endpoint(settings: RankingSettings) -> None:
    if not settings.prompt_endpoint or not settings.prompt_model:
        raise UserError(
            "Prompting is off. Set `prompt_endpoint` and `prompt_model` under [ranking] in "
            f"newstape.toml, and {KEY_VARIABLE} if the endpoint needs a key."
        )


class PromptJudge:
    """Few-shot answers. `sent`, `cached` and `unparsed` count requests and replies."""

    def __init__(self, settings: RankingSettings, cache: Path, examples: Sequence[Example]) -> None:
        require_endpoint(settings)
        self.settings, self.cache, self.examples = settings, cache, examples
        self.sent = self.cached = self.unparsed = 0
        self._chat = settings.prompt_api == "chat"
        path = "chat/completions" if self._chat else "completions"
        self._url = f"{settings.prompt_endpoint.rstrip('/')}/{path}"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._pace = Pace(_PACE)

    def predict(self, pairs: Sequence[Pair], advance: Callable[[int], object] = int) -> Floats:
        """One answer for each pair. Replies that contradict each other are an abstention too."""

        def ask(questions: list[Pair]) -> Floats:
            bodies = [self._body(pair) for pair in questions]
            needed = len({file for file in map(self._file, bodies) if not file.exists()})
            if self.sent + needed > self.settings.prompt_budget:
                raise self._over_budget(f"These pairs need {needed:,} requests, and none was sent")
            labels = []
            headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
            with httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS) as client:
                for body in bodies:
                    parsed = parse_reply(self._reply(client, body))
                    self.unparsed += parsed is None
                    labels.append(parsed or (np.nan, np.nan))
                    advance(1)
            return np.array(labels, dtype=float)

        return answer_both_ways(pairs, ask)

    def _body(self, pair: Pair) -> dict[str, Any]:
        prompt = Prompt.of(pair, self.examples, self.settings.prompt_tokens)
        asked = {"messages": prompt.as_messages()} if self._chat else {"prompt": prompt.as_text()}
        return {**self.settings.prompt_options, "model": self.settings.prompt_model, **asked}

    def _file(self, body: dict[str, Any]) -> Path:
        request = json.dumps([self._url, body], sort_keys=True).encode()
        return self.cache / f"{hashlib.sha256(request).hexdigest()}.txt"

    def _reply(self, client: httpx.Client, body: dict[str, Any]) -> str:
        file = self._file(body)
        if file.exists():
            self.cached += 1
            return file.read_text(encoding="utf-8")
        try:
            text = self._pace.call(lambda: self._post(client, body))
        except SourceError as error:
            raise UserError(
                f"`prompt_endpoint` gave no completion: {error}. Check that it is up, the "
                f"`prompt_` settings under [ranking], and {KEY_VARIABLE}. The replies so far are "
                "cached."
            ) from None
        with atomic_path(file) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")
        return text

    def _post(self, client: httpx.Client, body: dict[str, Any]) -> str:
        if self.sent >= self.settings.prompt_budget:
            raise self._over_budget("Retries used up the budget; the replies so far are cached")
        self.sent += 1
        try:
            response = client.post(self._url, json=body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        if not response.is_success:
            failure = status_error(response.status_code, response.headers)
            if isinstance(failure, TransientError):
                raise failure
            said = response.text.replace(self._key, "***") if self._key else response.text
            raise SourceError(f"{failure} {said[:200]!r}")
        try:
            choice = response.json()["choices"][0]
            return str((choice["message"]["content"] if self._chat else choice["text"]) or "")
        except (ValueError, LookupError, TypeError):
            raise SourceError("its reply is not in OpenAI's form") from None

    def _over_budget(self, what: str) -> UserError:
        return UserError(
            f"{what}: `prompt_budget` under [ranking] allows {self.settings.prompt_budget:,}. "
            "Raise it, or ask about fewer pairs."
        )
