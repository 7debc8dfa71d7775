"""Settings of housekeeping."""

from pydantic import Field

from tasks.step import Section


class HousekeepingSettings(Section):
    """What the daily run clears out."""

    keep_report_days: int = Field(
        default=180,
        ge=1,
        description="Days for which morning and drift reports are kept once written.",
    )
