import numpy as np
import pandas as pd
import pytest

from models.drift import subjects
from models.drift.changes import level_reading, silent_shares
from models.drift.incidents import QUIET_DAYS, Incident, group
from models.drift.subjects import Subject
from models.drift.thresholds import HISTORY_DAYS, score

DAYS = pd.bdate_range("2020-01-01", periods=1500)
PLAIN = Subject("plain", "market", "market", "units", floor=0)


def scored(values, subject=PLAIN, **options):
    daily = pd.Series(values, DAYS[-len(values) :])
    reading = level_reading(subject, daily, "Value", "{:.1f}".format)
    return score([reading], DAYS[0], **options).set_index("day")


def noise(seed=0, days=1500):
    return np.random.default_rng(seed).standard_normal(days)


def test_the_score_is_the_latest_median_against_the_one_before():
    last = scored([1.0] * 40 + [9.0, 4.0, 3.0]).iloc[-1]
    assert (last.score, last.detail) == (3.0, "Value: 4.0, usually 1.0")


def test_the_threshold_follows_the_scale_of_the_past():
    calm, wild = (scored(scale * noise()).threshold.dropna() for scale in (1, 10))
    assert wild.to_numpy() == pytest.approx(10 * calm.to_numpy(), abs=1e-4)
    assert scored(noise(), sensitivity=2).threshold.iloc[-1] == pytest.approx(calm.iloc[-1] / 2)


@pytest.mark.parametrize("memory", [0, 0.9])
def test_noise_seldom_breaches_even_when_days_resemble_their_neighbours(memory):
    values = pd.Series(noise()).ewm(alpha=1 - memory).mean().to_numpy()
    assert scored(values).breached.mean() < 0.02


def test_a_past_incident_does_not_hide_the_next():
    values = noise(days=400)
    values[250:262] += 50
    values[-2:] += 5
    assert scored(values).breached.iloc[-1]


def test_a_short_past_has_no_threshold_unless_the_fault_is_plain():
    values = [0.0] * 15 + [9.0] * 3
    assert np.isnan(scored(values).threshold.iloc[-1])
    assert not scored(values).breached.any()
    assert scored(values, subjects.MISSING_BARS).breached.iloc[-1]


@pytest.mark.parametrize("subject", [PLAIN, *subjects.of_model("gap")], ids=lambda s: s.name)
def test_a_day_depends_on_no_later_day_and_on_none_before_its_history(subject):
    values = noise(days=600)
    whole = scored(values, subject).iloc[-51]
    alone = scored(values[-51 - HISTORY_DAYS : -50], subject).iloc[-1]
    assert (alone.score, alone.threshold) == pytest.approx((whole.score, whole.threshold), abs=2e-6)


def test_only_a_dependable_source_can_go_silent():
    counts = pd.DataFrame({"wire": 30.0, "daily": 90.0, "bursts": [80.0, 0, 0] * 10}, DAYS[:30])
    counts.loc[DAYS[28:30], "wire"] = 0
    shares = silent_shares(subjects.SILENT_SOURCES, counts)
    assert shares.iloc[-1].to_dict() == {"wire": 0.25, "daily": 0, "bursts": 0}
    assert shares.iloc[-2].sum() == 0


def alerts(*breaches, earlier=()):
    """Each breach is a day's number, a subject and its score as a multiple of the threshold."""
    rows = pd.DataFrame(breaches, columns=["day", "subject", "score"])
    rows = rows.assign(day=DAYS[rows.day], threshold=1.0, breached=True)
    found = group(rows, DAYS, earlier).query("alert")
    return [(DAYS.get_loc(row.day), row.subject, row.kind) for row in found.itertuples()]


def test_repeats_are_one_alert_until_the_family_has_been_quiet():
    again, anew = 1 + QUIET_DAYS, 2 + 2 * QUIET_DAYS
    assert alerts(
        (0, "news volume", 2), (1, "language", 2), (again, "news volume", 2), (anew, "language", 2)
    ) == [(0, "news volume", "feed"), (anew, "language", "feed")]


def test_an_earlier_incident_goes_on():
    earlier = [Incident("news", "feed", DAYS[0], DAYS[40])]
    assert alerts((41, "news volume", 2), earlier=earlier) == []


def test_effects_are_reported_under_their_cause():
    effects = [(0, name, 9) for name in ("traded volume", "gap error", "gap forecast level")]
    assert alerts(*effects, (0, "volume units", 2)) == [(0, "volume units", "feed")]


def test_an_open_incident_hides_no_other_cause():
    assert alerts(
        (0, "volatility", 2),
        (1, "topic", 1.5),
        (2, "gap accuracy", 2),
        (3, "topic", 5),
        (4, "price units", 2),
    ) == [
        (0, "volatility", "market"),
        (2, "gap accuracy", "skill"),
        (3, "topic", "feed"),
        (4, "price units", "feed"),
    ]


def test_skill_that_stays_lost_after_the_feed_is_back_has_its_own_alert():
    lost = [(day, "gap error", 2) for day in range(1, 15)]
    assert alerts((0, "news volume", 2), *lost) == [
        (0, "news volume", "feed"),
        (QUIET_DAYS + 1, "gap error", "skill"),
    ]
