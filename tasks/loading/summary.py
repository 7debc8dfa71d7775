"""Telling the user what an import did."""

from tasks.loading.commit import Findings
from tasks.loading.staging import Staging
from tasks.loading.wording import at_most, listed
from tasks.step import Outcome


def summarise(staging: Staging, findings: Findings, others: list[str], left_out: int) -> Outcome:
    batches = [batch for batch in staging.batches if not batch.refusal]
    read, loaded, repeats, quarantined, skipped = (
        sum(getattr(batch, count) for batch in batches)
        for count in ("read", "loaded", "repeats", "quarantined", "skipped")
    )
    outcome = Outcome(
        f"{read:,} rows of {staging.kind} read: {loaded:,} loaded, {repeats:,} repeats, "
        f"{quarantined:,} quarantined"
    )
    notes = [f"{batch.origin}: {note}" for batch in batches for note in batch.notes]
    notes += [f"{batch.origin}: has no rows" for batch in batches if not batch.read + batch.skipped]
    outcome.notes += at_most(notes)
    outcome.notes += at_most([f"Quarantined {n:,}: {reason}" for n, reason in findings.causes])
    outcome.notes += at_most(
        [f"{jump}. Kept out of features and labels." for jump in findings.jumps]
    )
    if findings.restated:
        outcome.notes.append(f"Replaced the price history of {listed(findings.restated)}.")
    if others:
        outcome.notes.append(f"Left out files of other formats: {listed(others)}.")
    if skipped or left_out:
        what = f"{skipped:,} rows" if skipped else f"{left_out:,} files"
        outcome.notes.append(f"Left out {what} outside the universe; --all-tickers takes them.")
    if staging.files:
        outcome.notes += [
            f"Warning for {check.unexpected:,} rows: {check.reason}"
            for check in staging.suite.checks
            if not check.success and not check.critical
        ]
    outcome.problems = at_most([batch.trouble for batch in staging.batches if batch.trouble])
    if findings.other_basis:
        outcome.problems.append(
            f"The new prices of {listed(findings.other_basis)} are adjusted differently from the "
            "stored ones and do not cover them, so they were not loaded. Import a history that "
            "covers the stored days, or drop those with `newstape import prices --replace`."
        )
    return outcome
