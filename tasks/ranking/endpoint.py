"""Asking a language model behind any OpenAI-compatible API, with a cache, retries and a budget."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import tenacity

from models.erai.corpus import Floats
from models.erai.pairs import Example, Pair, answer_both_ways
from models.erai.prompts import Prompt, parse_reply
from models.errors import UserError
from tasks.ranking.settings import RankingSettings
from warehouse.files import atomic_path

KEY_VARIABLE = "NEWSTAPE_PROMPT_API_KEY"
_ATTEMPTS = 4
_TIMEOUT_SECONDS = 180
_LONGEST_WAIT_SECONDS = 60


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = float(retry_after) if retry_after.isdecimal() else None


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, _TransientError) else None
    return min(2.0 ** (state.attempt_number - 1) if asked is None else asked, _LONGEST_WAIT_SECONDS)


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
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            reraise=True,
        )
        try:
            text: str = retrying(self._post, client, body)
        except _TransientError as error:
            raise UserError(
                f"`prompt_endpoint` failed {_ATTEMPTS} times: {error}. Check that it is up, and "
                "run the command again. The replies so far are cached."
            ) from error
        with atomic_path(file) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")
        return text

    def _post(self, client: httpx.Client, body: dict[str, Any]) -> str:
        if self.sent >= self.settings.prompt_budget:
            raise self._over_budget("Retries used up the budget; the replies so far are cached")
        self.sent += 1
        try:
            response = client.post(self._url, json=body)
        except httpx.TransportError as error:
            raise _TransientError(self._without_key(str(error) or type(error).__name__)) from None
        status = f"HTTP {response.status_code} ({self._without_key(response.text)[:200]})"
        if response.status_code in (408, 429) or response.is_server_error:
            raise _TransientError(status, response.headers.get("Retry-After", ""))
        try:
            choice = response.raise_for_status().json()["choices"][0]
            return str((choice["message"]["content"] if self._chat else choice["text"]) or "")
        except (httpx.HTTPStatusError, ValueError, LookupError, TypeError):
            raise UserError(
                f"`prompt_endpoint` gave no completion: {status}. Check the `prompt_` settings "
                f"under [ranking], and {KEY_VARIABLE}."
            ) from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text

    def _over_budget(self, what: str) -> UserError:
        return UserError(
            f"{what}: `prompt_budget` under [ranking] allows {self.settings.prompt_budget:,}. "
            "Raise it, or ask about fewer pairs."
        )
