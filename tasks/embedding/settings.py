"""The `[encoder]` section of newstape.toml."""

from typing import Literal

from pydantic import Field

from tasks.step import Section


class EncoderSettings(Section):
    """The model that turns text into vectors and sentiment, and where it runs."""

    name: str = Field(
        default="ProsusAI/finbert",
        min_length=1,
        description="A BERT-like Hugging Face checkpoint (`owner/name` or `owner/name@revision`), "
        "or a folder. A relative folder is looked for in the home.",
    )
    max_tokens: int = Field(
        default=0,
        ge=0,
        description="Tokens read from each text; 0 is as many as the checkpoint takes. "
        "Changing it makes a new encoder.",
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        default="auto", description="Where to encode; `auto` takes CUDA, then MPS, then the CPU."
    )
    precision: Literal["auto", "int8", "half", "full"] = Field(
        default="auto",
        description="`auto` takes the fastest arithmetic that keeps fidelity on this hardware.",
    )
    backfill_minutes: float = Field(
        default=2,
        ge=0,
        description="After a change of encoder, how long each daily run works on the backfill. "
        "`newstape embed` has no limit.",
    )
    exchange: str = Field(
        default="",
        description="A folder or `s3://` URL that `gpu` workers can read and write. "
        "Empty is a folder in the home, which serves workers on this machine.",
    )
    pool_min_texts: int = Field(
        default=5000,
        ge=0,
        description="Fewer pending texts than this are encoded in place, not on the `gpu` pool.",
    )
    shard_texts: int = Field(
        default=100_000, ge=1, description="The most texts in one job of the `gpu` pool."
    )
    job_timeout_minutes: float = Field(
        default=180, gt=0, description="A `gpu` job that runs longer is cancelled and retried."
    )
