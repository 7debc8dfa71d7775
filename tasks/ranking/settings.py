"""The [ranking] section of newstape.toml."""

from typing import Literal

from pydantic import Field

from tasks.step import Section


class RankingSettings(Section):
    """How investors' posts are labelled, ranked and compared."""

    window: int = Field(
        default=60, ge=1, le=500, description="Trading days over which MPP and ML are measured."
    )
    refit_days: int = Field(
        default=21, ge=1, description="Trading days between refits of the rankers."
    )
    min_outcomes: int = Field(
        default=300,
        ge=30,
        description="Distinct matured outcomes (ticker, day and stance) that the learned ranker "
        "needs. Until then the unsupervised one serves.",
    )
    training_posts: int = Field(
        default=20_000,
        ge=100,
        description="The most posts that one fit reads, and four times the most headlines.",
    )
    fls_model: str = Field(
        default="yiyanghkust/finbert-fls",
        description="Checkpoint or folder that finds forward-looking sentences. Empty: go without.",
    )
    tone_model: str = Field(
        default="yiyanghkust/finbert-tone",
        description="Checkpoint or folder that reads the tone of a sentence. Empty: go without.",
    )
    chinese_tokenizer: str = Field(
        default="hfl/chinese-bert-wwm-ext",
        description="Checkpoint or folder whose tokenizer measures the length of Chinese posts. "
        "Empty: the encoder's, which measures all others.",
    )
    t5_model: str = Field(
        default="google-t5/t5-small",
        description="Checkpoint or folder that `newstape pairs train` fine-tunes.",
    )
    prompt_endpoint: str = Field(
        default="",
        pattern=r"^(https?://\S+)?$",
        description="Base URL of an OpenAI-compatible API, such as http://localhost:8000/v1. Posts "
        "are sent there, with the key in NEWSTAPE_PROMPT_API_KEY. Empty: prompting is off.",
    )
    prompt_model: str = Field(default="", description="The model to ask for at that endpoint.")
    prompt_api: Literal["chat", "completions"] = Field(
        default="chat", description="chat, or completions for a model that only continues text."
    )
    prompt_options: dict[str, bool | int | float | str] = Field(
        default={"temperature": 0, "max_tokens": 32},
        description="The other fields of each request.",
    )
    prompt_tokens: int = Field(
        default=4000, ge=400, description="About how many tokens a few-shot prompt may hold."
    )
    prompt_budget: int = Field(
        default=400,
        ge=0,
        description="The most requests that one command sends, retries included. A pair takes "
        "two; cached replies take none.",
    )
