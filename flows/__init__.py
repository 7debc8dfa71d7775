"""What a person or a schedule starts: Prefect flows, the command line and the settings."""

import tasks  # noqa: F401  (switches telemetry off before Prefect is imported)
