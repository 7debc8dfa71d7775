import os
from pathlib import Path

from flows.settings import Settings, render_settings

PAGE = Path(__file__).parents[2] / "docs/settings.md"


def test_the_page_shows_todays_defaults():
    """NEWSTAPE_WRITE_DOCS=1 brings it up to date."""
    introduction = PAGE.read_text().partition("```toml\n")[0]
    current = f"{introduction}```toml\n{render_settings(Settings())}```\n"
    if os.environ.get("NEWSTAPE_WRITE_DOCS"):
        PAGE.write_text(current)
    assert PAGE.read_text() == current
