"""The `[forecast]` section of newstape.toml."""

from pydantic import Field, field_validator

from models.errors import UserError
from models.forecast.recipe import Training, recipe
from tasks.step import Section


class ForecastSettings(Section):
    """The forecasters of return, volatility and gap, and their backtests."""

    recipe: str = Field(
        default="default",
        description="`default`, `price-only`, or text variants and learners joined by `+`, such as "
        "`siamese+transformer`. It replaces a champion's recipe only by winning a comparison.",
    )
    horizon: int = Field(
        default=1, ge=1, le=60, description="Trading days from entry to exit of `return`."
    )
    refit_days: int = Field(
        default=21, ge=1, description="Trading days between refits, in backtests too."
    )
    history_days: int = Field(
        default=1260, ge=100, description="The most trading days that a fit learns from."
    )
    history_stories: int = Field(
        default=Training.stories,
        ge=1000,
        description="The most stories that a fit reads, newest days first. A million take about "
        "4 GB with BERT-base's vectors. Earlier days still teach it prices.",
    )
    comparison_days: int = Field(
        default=126, ge=40, description="Trading days over which a new recipe must win."
    )
    window_days: int = Field(
        default=50, ge=1, le=250, description="Trading days that a Transformer or LSTM reads."
    )
    network_steps: int = Field(
        default=600, ge=1, description="The most batches that a Transformer or LSTM trains on."
    )
    attention_keys: str = Field(
        default="",
        description="A second encoder, as named in `encoders`, whose vectors are the attention "
        "variant's keys. Empty is the encoder in use.",
    )
    cost_bps: float = Field(
        default=5, ge=0, description="A backtest's cost of trading, in basis points of each trade."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seeds every fit.")

    @field_validator("recipe")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            return recipe(name).name
        except UserError as error:
            raise ValueError(str(error)) from error

    @property
    def training(self) -> Training:
        return Training(
            self.horizon,
            self.history_days,
            self.window_days,
            self.network_steps,
            self.seed,
            self.history_stories,
        )
