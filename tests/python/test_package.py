"""Tests the installed Python package."""

import html
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import X264_TABLE, as_json, espalier as run_espalier
from sklearn.model_selection import cross_val_score

ACCEPTED_CONFIGURATION = {"lto": False, "debug": False, "cc": "gcc", "threads": 4}


@pytest.mark.parametrize(
    "keywords",
    [
        {"accept": "size <= p30", "ignore": "time"},
        {"accept": ["a: size <= p30 and time < p60", "b: time < p20"], "seed": 3, "cutoff": "balanced"},
        {"metric": ["size", "time"], "stamp": "v1"},
    ],
)
def test_python_and_the_command_line_write_the_same_model(python_package, keywords):
    Path("t.csv").write_text("".join(X264_TABLE.read_text().splitlines(keepends=True)[::4]))
    flags = [f"--{name}={value}" for name, values in keywords.items() for value in np.atleast_1d(values)]
    run_espalier("train", "t.csv", *flags, "-o", "from_cli")
    frame = pd.read_csv("t.csv", float_precision="round_trip")
    for data in (frame, frame.convert_dtypes(), frame.to_dict("records"), "t.csv"):
        python_package.train(data, **keywords).save("from_python")
        assert Path("from_python").read_bytes() == Path("from_cli").read_bytes()


def test_a_model_checks_predicts_and_fixes_a_dict(python_package, model):
    loaded = pickle.loads(pickle.dumps(python_package.load(model)))
    assert loaded.check(ACCEPTED_CONFIGURATION) and loaded.check(ACCEPTED_CONFIGURATION).rule.verdict == "accept"
    rejected = ACCEPTED_CONFIGURATION | {"debug": np.True_, "threads": np.int64(8)}
    assert not loaded.check(rejected) and loaded.check(rejected).verdict == "reject"
    assert loaded.select(limit="60").check(rejected)
    assert loaded.predict(rejected)["cost"].value == pytest.approx(48, abs=1)
    assert loaded.predict(rejected, old=ACCEPTED_CONFIGURATION)["cost"].value == pytest.approx(44, abs=1)
    fixed = loaded.fix(rejected, keep="threads").alternatives[0]
    assert fixed.changes == [python_package.Change("debug", "on", "off")] and loaded.check(rejected | fixed.settings)
    assert fixed.settings["debug"] is False and loaded.select(limit=60).check(rejected | {"cost": 48})
    assert not loaded.fix(rejected, keep="debug") and repr(loaded) == "<espalier.Model for cost <= 20>"
    cli_rules = as_json("rules", model)["profiles"][0]["rules"]
    assert [rule.text for rule in loaded.rules()] == [rule["text"] for rule in cli_rules]
    loaded.compile("budget.h", emit="c")
    run_espalier("compile", model, "--emit=c", "--namespace=budget", "-o", "from_cli.h")
    assert Path("budget.h").read_text() == Path("from_cli.h").read_text()


def test_a_data_frame_returns_a_data_frame_with_the_same_index(python_package, model, synthetic_table):
    loaded = python_package.load(model)
    frame = pd.read_csv(synthetic_table).sample(50, random_state=0)
    frame = frame.astype({"cc": "category", "lto": bool, "threads": "float32"})
    assert loaded.check(frame).verdict.eq("accept").equals(frame.cost <= 20)
    assert (loaded.predict(frame).cost - frame.cost).abs().max() < 1
    assert loaded.evaluate(frame)["cheap"]["safety"]["value"] == 1
    unmeasured = frame.assign(cc="new")
    assert set(loaded.check(unmeasured).reason) == {"unmeasured_value"} and loaded.predict(unmeasured).cost.isna().all()
    assert loaded.check(frame[:0]).empty


def test_errors_are_exceptions_that_use_python_parameter_names(python_package, model, synthetic_table):
    frame = pd.read_csv(synthetic_table)
    with pytest.raises(python_package.Error, match="did you mean 'cost'"):
        python_package.train(frame, accept="cots < 3")
    with pytest.raises(python_package.Error, match="`max_depth` must be"):
        python_package.train(frame, accept="cost < 30", max_depth=0)
    with pytest.raises(TypeError, match="`seed`"):
        python_package.train(frame, accept="cost < 30", seed="one")
    with pytest.raises(python_package.InsufficientData, match="never measured"):
        python_package.load(model).predict(ACCEPTED_CONFIGURATION | {"cc": "new"})
    with pytest.raises(python_package.Error):
        python_package.load(model).save(synthetic_table)
    with pytest.warns(python_package.Note, match="skipped 1 row"):
        python_package.train(frame.assign(cost=frame.cost.mask(frame.index == 0)), accept="cost < 30")


def test_a_notebook_shows_the_report(python_package, model):
    loaded = python_package.load(model)
    assert html.unescape(re.search(r'srcdoc="([^"]*)"></iframe>$', loaded._repr_html_())[1]) == loaded.report()


@pytest.mark.usefixtures("python_package")
def test_the_estimators_work_in_cross_val_score(synthetic_table):
    from espalier.sklearn import BudgetClassifier, MetricRegressor

    frame = pd.read_csv(synthetic_table).sample(240, random_state=0)
    options, labels = frame.drop(columns="cost"), np.where(frame.cost <= 20, "yes", "no")
    assert cross_val_score(BudgetClassifier(), options, labels, cv=3, error_score="raise").min() > 0.9
    numbers = pd.get_dummies(options).to_numpy()
    assert cross_val_score(BudgetClassifier(), numbers, labels, cv=3, scoring="roc_auc").min() > 0.9
    assert cross_val_score(MetricRegressor(), options, frame.cost, cv=3, error_score="raise").min() > 0.95
