from datetime import date

import pytest

from warehouse import registry
from warehouse.errors import DamagedModelError, WarehouseError

JANUARY, FEBRUARY, MARCH = date(2024, 1, 2), date(2024, 2, 1), date(2024, 3, 4)


@pytest.fixture
def db(warehouse):
    with warehouse.write("test") as db:
        yield db


@pytest.fixture
def train(warehouse, db, now):
    def train(day):
        model = registry.save(
            warehouse.home,
            lambda folder: (folder / "weights.json").write_text(str(day)),
            target="gap",
            recipe="default",
            cutoff_day=day,
            encoder=None,
            metrics={"loss": 1.5},
        )
        registry.promote_trained(db, model, now)
        return model

    return train


def test_an_earlier_day_sees_no_later_model_and_displaces_none(db, train):
    march = train(MARCH)
    assert registry.champion(db, "gap", FEBRUARY) is None
    january = train(JANUARY)
    assert registry.champion(db, "gap", FEBRUARY) == january
    assert registry.champion(db, "gap") == march


def test_a_champion_is_due_after_21_trading_days(db, train):
    train(JANUARY)
    assert not registry.is_due(db, "gap", date(2024, 1, 31), 21)
    assert registry.is_due(db, "gap", FEBRUARY, 21)


def test_a_rollback_holds_until_released(db, train, now):
    january, _ = train(JANUARY), train(FEBRUARY)
    assert registry.rollback(db, "gap", now) == january
    train(MARCH)
    assert registry.champion(db, "gap", MARCH) == january
    assert not registry.is_due(db, "gap", MARCH, 21)
    assert db.execute("SELECT model_id, held FROM champions").fetchall() == [
        (january.model_id, True)
    ]
    registry.release(db, "gap", now)
    assert registry.is_due(db, "gap", MARCH, 21)


def test_each_rollback_goes_one_further_back(db, train, now):
    january, february, march = train(JANUARY), train(FEBRUARY), train(MARCH)
    assert [registry.rollback(db, "gap", now) for _ in range(2)] == [february, january]
    with pytest.raises(WarehouseError, match="no earlier champion"):
        registry.rollback(db, "gap", now)
    registry.promote(db, march, now)
    assert registry.champion(db, "gap") == march
    assert not registry.is_held(db, "gap")


def test_a_damaged_model_is_named_and_a_refit_restores_it(warehouse, db, train):
    model = train(JANUARY)
    (registry.folder(warehouse.home, model) / "weights.json").write_text("")
    with pytest.raises(DamagedModelError, match=model.model_id):
        registry.folder(warehouse.home, model)
    assert train(JANUARY) == model
    assert registry.is_intact(warehouse.home, model)
    assert db.execute("SELECT count(*) FROM promotions").fetchall() == [(1,)]
