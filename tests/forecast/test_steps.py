"""Training and forecasting over a real warehouse."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from models.errors import UserError
from models.forecast.state import part, read_state
from models.forecast.variants.siamese import project
from tasks.forecasting.forecast import forecast
from tasks.forecasting.settings import ForecastSettings
from tasks.forecasting.training import train
from tasks.moment import moment_for
from tests.conftest import NOW, copy_of
from warehouse import registry

DEFAULT = ForecastSettings()
RIDGE = ForecastSettings(recipe="ridge")
SCALAR = ForecastSettings(recipe="scalar+ridge")


def at(wh, day):
    with wh.read() as db:
        return moment_for(db, NOW, day)


def rows(wh, query, *parameters):
    with wh.read() as db:
        return db.execute(query, parameters).fetchall()


def change(wh, statement, *parameters):
    with wh.write("a test") as db:
        db.execute(statement, parameters)


def values(wh, day):
    return rows(
        wh, "SELECT ticker, target, model_id, value FROM forecasts WHERE day = ? ORDER BY ALL", day
    )


def champion(wh, target="gap"):
    with wh.read() as db:
        return registry.champion(db, target)


@pytest.fixture(scope="module")
def day(market):
    return market.days[-40]


@pytest.fixture(scope="module")
def trained_warehouse(embedded_warehouse, encoder, day, tmp_path_factory):
    wh = copy_of(embedded_warehouse, tmp_path_factory.mktemp("trained") / "home")
    train(wh, DEFAULT, encoder, at(wh, day))
    forecast(wh, DEFAULT, at(wh, day))
    return wh


@pytest.fixture
def trained(trained_warehouse, tmp_path):
    return copy_of(trained_warehouse, tmp_path / "trained")


def test_a_repeat_changes_nothing(trained, encoder, day):
    assert len(values(trained, day)) == 24 * 3
    trained.publish()
    assert train(trained, DEFAULT, encoder, at(trained, day)).summary == "no forecaster is due"
    forecast(trained, DEFAULT, at(trained, day))
    assert not trained.publish()


def test_as_of_is_the_same_without_later_data(wh, trained_warehouse, encoder, day):
    change(wh, "DELETE FROM prices WHERE day >= ?", day)
    change(wh, "DELETE FROM news WHERE day > ?", day)
    train(wh, DEFAULT, encoder, at(wh, day))
    forecast(wh, DEFAULT, at(wh, day))
    assert values(wh, day) == values(trained_warehouse, day)
    for table in ("features", "labels"):
        query = f"FROM {table} ORDER BY ALL"
        assert rows(wh, query) == rows(trained_warehouse, query)


def test_realised_fills_in_as_labels_mature_and_never_changes(trained, market, day):
    query = "SELECT target, count(realised) FROM forecasts WHERE day = ? GROUP BY ALL ORDER BY ALL"
    assert rows(trained, query, day) == [("gap", 0), ("return", 0), ("volatility", 0)]
    forecast(trained, DEFAULT, at(trained, market.days[-39]))
    assert rows(trained, query, day) == [("gap", 24), ("return", 0), ("volatility", 24)]
    change(trained, "UPDATE prices SET high = 2 * high WHERE day = ?", day)
    forecast(trained, DEFAULT, at(trained, market.days[-38]))

    query = "SELECT realised FROM forecasts WHERE day = ? AND target = ? ORDER BY ticker"
    bars = market.prices.pivot(index="day", columns="ticker")
    held = np.log(bars.open.loc[market.days[-39]] / bars.open.loc[day]).to_numpy()
    assert np.ravel(rows(trained, query, day, "return")) == pytest.approx(held - held.mean())
    spread = np.log(np.log(bars.high.loc[day] / bars.low.loc[day])).to_numpy()
    assert np.ravel(rows(trained, query, day, "volatility")) == pytest.approx(spread)


def test_a_preview_is_replaced_and_a_final_forecast_is_not(trained, market):
    moment = at(trained, market.days[-39])
    forecast(trained, DEFAULT, replace(moment, now=moment.cutoff - timedelta(hours=10)))
    preview = values(trained, moment.day)
    forecast(trained, DEFAULT, replace(moment, now=moment.cutoff))
    final = values(trained, moment.day)
    assert len(final) == len(preview)
    assert final != preview
    change(trained, "DELETE FROM news WHERE day = ?", moment.day)
    forecast(trained, DEFAULT, moment)
    assert values(trained, moment.day) == final
    flags = "SELECT DISTINCT preview, replayed FROM forecasts WHERE day = ?"
    assert rows(trained, flags, moment.day) == [(False, False)]
    assert rows(trained, "SELECT count(*) FROM forecast_baselines WHERE day = ?", moment.day) == [
        (144,)
    ]


def test_drivers_point_the_way_of_their_headlines(trained_warehouse):
    query = (
        "SELECT avg(weight) FROM forecast_drivers JOIN news USING (ticker, day, text_id) "
        "WHERE target = 'gap' AND regexp_matches(title, ?)"
    )
    assert rows(trained_warehouse, query, "beats|raises|wins|upgraded|record")[0][0] > 0.001
    assert rows(trained_warehouse, query, "misses|cuts|loses|downgraded|fraud")[0][0] < -0.001


def test_siamese_vectors_are_those_of_the_current_champion(trained, encoder, market):
    old = champion(trained)
    train(trained, DEFAULT, encoder, at(trained, market.days[-19]), targets=["gap"])
    new = champion(trained)
    counts = dict(rows(trained, "SELECT model_id, count(*) FROM siamese_embeddings GROUP BY ALL"))
    assert old.model_id not in counts
    assert counts[new.model_id] == market.news.title.nunique()
    ((raw, stored),) = rows(
        trained,
        "SELECT e.vector, s.vector FROM siamese_embeddings s JOIN embeddings e USING (text_id) "
        "WHERE model_id = ? LIMIT 1",
        new.model_id,
    )
    network = part("siamese-score", read_state(registry.folder(trained.home, new)))
    assert stored == pytest.approx(project(network, np.array(raw)), abs=2e-3)


def test_refits_come_when_due_and_a_rollback_holds(wh, encoder, market):
    def cutoff_after(index):
        train(wh, RIDGE, encoder, at(wh, market.days[index]), targets=["gap"])
        return market.days.index(champion(wh).cutoff_day)

    assert [cutoff_after(index) for index in (200, 220, 221)] == [200, 200, 221]
    with wh.write("a test") as db:
        registry.rollback(db, "gap", NOW)
    assert cutoff_after(260) == 200
    with wh.write("a test") as db:
        registry.release(db, "gap", NOW)
    assert [cutoff_after(260), cutoff_after(100)] == [260, 260]


@pytest.mark.parametrize(("old", "new"), [("ridge", "reader+ridge"), ("reader+ridge", "ridge")])
def test_another_recipe_serves_only_if_it_wins(wh, encoder, day, old, new):
    for name in (old, new):
        settings = ForecastSettings(recipe=name, refit_days=63)
        outcome = train(wh, settings, encoder, at(wh, day), force=True, targets=["gap"])
    assert champion(wh).recipe == "reader+ridge"
    assert ("did not beat" in outcome.notes[0]) == (new == "ridge")
    assert rows(wh, "SELECT count(*) FROM models") == [(2,)]


def test_a_damaged_model_is_rebuilt(wh, encoder, day):
    train(wh, RIDGE, encoder, at(wh, day), targets=["gap"])
    (wh.home.models / champion(wh).model_id / "model.json").write_text("{}")
    train(wh, RIDGE, encoder, at(wh, day), targets=["gap"])
    assert registry.is_intact(wh.home, champion(wh))


def test_no_news_trains_price_only_and_says_so(wh, encoder, day):
    change(wh, "DELETE FROM news")
    assert "price-only" in train(wh, DEFAULT, encoder, at(wh, day)).notes[0]
    assert "price-only" in forecast(wh, DEFAULT, at(wh, day)).notes[0]
    assert (champion(wh).encoder, len(values(wh, day))) == (None, 72)


def test_a_join_that_finds_no_text_fails(trained, encoder, market):
    change(trained, "UPDATE news SET ticker = lower(ticker)")
    moment = at(trained, market.days[-39])
    with pytest.raises(UserError, match="no story of the 21 trading days"):
        forecast(trained, DEFAULT, moment)
    with pytest.raises(UserError, match=r"news is for zzaaa.* prices for ZZAAA"):
        train(trained, DEFAULT, encoder, moment, force=True)


def test_a_text_without_a_vector_fails(wh, encoder, day):
    change(wh, "UPDATE news SET text_id = 1 WHERE day = ?", day)
    with pytest.raises(UserError, match="no vector"):
        train(wh, SCALAR, encoder, at(wh, day))


def test_missing_bars_are_named(trained, market, day):
    change(trained, "DELETE FROM prices WHERE day >= ? AND ticker = 'ZZAAC'", day)
    change(trained, "DELETE FROM prices WHERE day > ?", day)
    assert (
        "No forecast for ZZAAC"
        in forecast(trained, DEFAULT, at(trained, market.days[-39])).notes[0]
    )
    assert len(values(trained, market.days[-39])) == 23 * 3
    (problem,) = forecast(trained, DEFAULT, at(trained, market.days[-38])).problems
    assert f"No ticker has a bar for {market.days[-39]}" in problem


def test_a_co_fine_tuned_champion_trains_the_last_layer_and_serves(wh, encoder, day):
    settings = ForecastSettings(recipe="co-fine-tuned", history_days=100, network_steps=5)
    train(wh, settings, encoder, at(wh, day), targets=["gap"])
    forecast(wh, settings, at(wh, day))
    assert len(values(wh, day)) == 24
    weights = read_state(registry.folder(wh.home, champion(wh)))
    # The tiny encoder's biases all start at zero.
    assert 0 < abs(weights["transformer/text.pretrained.widen.bias"]).max() < 1e-4
