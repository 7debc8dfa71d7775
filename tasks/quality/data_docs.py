"""Great Expectations' Data Docs, made safe to open and complete without a network."""

import html
from datetime import datetime
from pathlib import Path
from typing import Any

import great_expectations as gx
from bs4 import BeautifulSoup
from great_expectations import core
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView
from markupsafe import Markup

from tasks.quality.suite import Check, Suite
from tasks.reports.pages import write_page
from warehouse.home import Home

_TEMPLATE = Path(__file__).with_name("data_docs.html")
_VIEW = DefaultJinjaPageView()
_TAGS = {
    "div",
    "span",
    "strong",
    "br",
    "h5",
    "h6",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
    "i",
}


def write_data_docs(home: Home, suite: Suite, subject: str, now: datetime) -> None:
    """Write reports/quality/<suite>.html with the suite's latest results, and the index."""
    folder = home.reports / "quality"
    held = sum(check.success for check in suite.checks)
    result = core.ExpectationSuiteValidationResult(
        success=held == len(suite.checks),
        results=[*map(_result, suite.checks)],
        suite_name=suite.name,
        statistics={
            "evaluated_expectations": len(suite.checks),
            "successful_expectations": held,
            "unsuccessful_expectations": len(suite.checks) - held,
            "success_percent": 100 * held / len(suite.checks),
        },
        meta={
            "run_id": core.RunIdentifier(run_name=suite.name, run_time=now),
            "expectation_suite_name": suite.name,
            "great_expectations_version": gx.__version__,
        },
    )
    page = _VIEW.render(ValidationResultsPageRenderer().render(result))
    subtitle = f"{subject}, checked {now:%Y-%m-%d %H:%M} UTC"
    body = _sections(page)
    write_page(folder / f"{suite.name}.html", _TEMPLATE, name=suite.name, about=subtitle, body=body)
    suites = sorted(path.stem for path in folder.glob("*.html") if path.stem != "index")
    write_page(folder / "index.html", _TEMPLATE, name=None, suites=suites)


def _result(check: Check) -> Any:
    column = check.configuration["kwargs"].get("column")
    effect = "Fails on" if check.critical else "Warns of"
    configuration = ExpectationConfiguration(
        type=check.configuration["type"],
        kwargs=check.configuration["kwargs"] | ({"column": _escaped(column)} if column else {}),
        description=_escaped(f"{effect}: {check.reason}"),
    )
    return core.ExpectationValidationResult(
        success=check.success,
        expectation_config=configuration,
        result={
            "element_count": check.examined,
            "unexpected_count": check.unexpected,
            "unexpected_percent": 100 * check.unexpected / max(check.examined, 1),
            "partial_unexpected_list": [*map(_escaped, check.examples)],
        },
    )


def _escaped(text: str) -> str:
    """GX writes every string into the page as it is, and reads $ as a placeholder."""
    return html.escape(text).replace("$", "&#36;")


def _sections(page: str) -> Markup:
    """The results alone. The rest of GX's page loads scripts and styles from other hosts."""
    sections = BeautifulSoup(page, "html.parser").select(".ge-section")
    for section in sections:
        for extra in section.select("script, style, .collapse, [data-toggle=collapse]"):
            extra.extract()
        for tag in section.find_all(True):
            tag.attrs = {name: tag[name] for name in ("class", "hidden") if tag.has_attr(name)}
            if tag.name not in _TAGS:
                tag.unwrap()
    return Markup("".join(map(str, sections)))
