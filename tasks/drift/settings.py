"""The [drift] section of newstape.toml."""

from pydantic import Field

from tasks.step import Section


class DriftSettings(Section):
    """Drift alerts and their Evidently reports."""

    sensitivity: float = Field(
        default=1.0,
        ge=0.25,
        le=4.0,
        description="Divides every calibrated threshold: above 1 for more alerts, below for fewer.",
    )
