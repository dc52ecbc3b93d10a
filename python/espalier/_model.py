"""The Model class, `train` and `load`. Keyword arguments correspond to the command-line flags."""

import html
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

import pandas as pd

from . import _native
from ._inputs import Configuration, Names, Path, to_list, to_configuration, to_table
from ._results import CheckResult, Estimate, FixResult, Json, Note, Rule, parse_estimates


def _emit_warnings(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=3)


def _make_waivers(ignore: Names | None, extrapolate: bool, stamp: str | None) -> _native.Waivers:
    return _native.Waivers(to_list(ignore), extrapolate, stamp)


class Model:
    """An immutable, picklable model, returned by `train` and `load`.

    A configuration is a dict, which may be nested, or a file path. `summary` is the JSON output of training, or None
    for a loaded model.
    """

    def __init__(self, native: _native.Model, summary: Json | None = None) -> None:
        self._native = native
        self.summary = summary

    def select(self, profile: str = "", limit: Names | float | None = None) -> "Model":
        """Returns a model restricted to `profile`, or with another `limit` such as `900KiB`."""
        limits = to_list(str(limit) if isinstance(limit, (int, float)) else limit)
        return Model(_native.select(self._native, profile, limits))

    @overload
    def check(
        self, configuration: Configuration, *, old: Configuration | None = ..., at: str = ...,
        absent_is_off: bool = ..., ignore: Names | None = ..., extrapolate: bool = ..., stamp: str | None = ...,
    ) -> CheckResult: ...

    @overload
    def check(
        self, configuration: pd.DataFrame, *, ignore: Names | None = ..., extrapolate: bool = ...,
        stamp: str | None = ...,
    ) -> pd.DataFrame: ...

    def check(
        self, configuration: Any, *, old: Configuration | None = None, at: str = "", absent_is_off: bool = False,
        ignore: Names | None = None, extrapolate: bool = False, stamp: str | None = None,
    ) -> Any:
        """Returns the verdict for `configuration`.

        For a DataFrame, returns a DataFrame with the same index and the columns `verdict`, `reason` and `probability`.
        """
        waivers = _make_waivers(ignore, extrapolate, stamp)
        if isinstance(configuration, pd.DataFrame):
            table = to_table(configuration)
            verdicts, reasons, probabilities, notes = _native.check_table(self._native, table, waivers)
            _emit_warnings(notes)
            columns = {
                "verdict": pd.Categorical.from_codes(verdicts, _native.VERDICTS),
                "reason": pd.Categorical.from_codes(reasons, _native.REASONS),
                "probability": probabilities,
            }
            return pd.DataFrame(columns, index=configuration.index)
        baseline = None if old is None else to_configuration(old, at, absent_is_off)
        result = _native.check(self._native, to_configuration(configuration, at, absent_is_off), waivers, baseline)
        return CheckResult.from_json(json.loads(result))

    @overload
    def predict(
        self, configuration: Configuration, *, old: Configuration | None = ..., at: str = ...,
        absent_is_off: bool = ..., ignore: Names | None = ..., extrapolate: bool = ..., stamp: str | None = ...,
    ) -> dict[str, Estimate]: ...

    @overload
    def predict(
        self, configuration: pd.DataFrame, *, old: Configuration | None = ..., ignore: Names | None = ...,
        extrapolate: bool = ..., stamp: str | None = ...,
    ) -> pd.DataFrame: ...

    def predict(
        self, configuration: Any, *, old: Configuration | None = None, at: str = "", absent_is_off: bool = False,
        ignore: Names | None = None, extrapolate: bool = False, stamp: str | None = None,
    ) -> Any:
        """Returns each metric's estimate, or with `old` its change from that configuration.

        Raises InsufficientData if no measurement supports an estimate. For a DataFrame, returns the columns `M`,
        `M_low` and `M_high` for each metric M, with NaN in unsupported rows.
        """
        waivers = _make_waivers(ignore, extrapolate, stamp)
        baseline = None if old is None else to_configuration(old, at, absent_is_off)
        if isinstance(configuration, pd.DataFrame):
            metrics, values, notes = _native.predict_table(self._native, to_table(configuration), waivers, baseline)
            _emit_warnings(notes)
            names = [metric + suffix for metric in metrics for suffix in ("", "_low", "_high")]
            return pd.DataFrame(values.reshape(-1, len(names)), index=configuration.index, columns=names)
        settings = to_configuration(configuration, at, absent_is_off)
        result = json.loads(_native.predict(self._native, settings, waivers, baseline))
        if "reason" in result:
            raise _native.InsufficientData(result["message"])
        return parse_estimates(result)

    def fix(
        self, configuration: Configuration, *, keep: Names | None = None, alternatives: int = 1, space: Path = "",
        at: str = "", absent_is_off: bool = False, ignore: Names | None = None, extrapolate: bool = False,
        stamp: str | None = None,
    ) -> FixResult:
        """Searches for small sets of changes after which `check` accepts `configuration`."""
        start, waivers = to_configuration(configuration, at, absent_is_off), _make_waivers(ignore, extrapolate, stamp)
        result = _native.fix(self._native, start, to_list(keep), alternatives, os.fspath(space), waivers)
        return FixResult.from_json(json.loads(result))

    def evaluate(
        self, data: pd.DataFrame | Path, *, config_column: str = "", ignore: Names | None = None,
        extrapolate: bool = False,
    ) -> dict[str, Json]:
        """Returns each profile's scores on the measurements in `data`, as in `["size"]["safety"]["value"]`."""
        table, waivers = to_table(data, config_column), _make_waivers(ignore, extrapolate, None)
        result = json.loads(_native.evaluate(self._native, table, waivers))
        _emit_warnings(result.get("notes", []))
        return {profile["name"]: profile["scores"] for profile in result["profiles"]}

    def rules(self) -> list[Rule]:
        profiles = json.loads(_native.rules(self._native))["profiles"]
        return [Rule.from_json(profile["name"], rule) for profile in profiles for rule in profile["rules"]]

    def report(self) -> str:
        """Returns the report as an HTML page."""
        return _native.report(self._native)

    def compile(
        self, path: Path, *, emit: Literal["predicate", "c", "bytes", "model"] = "predicate", namespace: str = "",
        autoconf: bool = False, all_options: bool = False, rules_only: bool = False, estimates: bool = False,
    ) -> None:
        """Writes a header, or a stripped model for a device, to `path`."""
        flags = dict(autoconf=autoconf, all_options=all_options, rules_only=rules_only, estimates=estimates)
        contents = _native.compile(self._native, os.fspath(path), emit, {"namespace": namespace, **flags})
        _native.save(os.fspath(path), contents)

    def save(self, path: Path) -> None:
        _native.save(os.fspath(path), bytes(self))

    def __repr__(self) -> str:
        profiles = json.loads(_native.rules(self._native))["profiles"]
        return f"<espalier.Model for {'; '.join(profile['objective'] or 'estimates' for profile in profiles)}>"

    def __bytes__(self) -> bytes:
        return _native.serialize(self._native)

    def __getstate__(self) -> tuple[bytes, Json | None]:
        return bytes(self), self.summary

    def __setstate__(self, state: tuple[bytes, Json | None]) -> None:
        self._native, self.summary = _native.parse_model(state[0]), state[1]

    def _repr_html_(self) -> str:
        """Returns the report in an iframe, which isolates its styles from the notebook's."""
        page = html.escape(self.report())
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def load(path: Path) -> Model:
    return Model(_native.load_model(os.fspath(path)))


def train(
    data: pd.DataFrame | Mapping[str, Any] | Iterable[Mapping[str, Any]] | Path,
    accept: Names | None = None,
    *,
    metric: Names | None = None,
    ignore: Names | None = None,
    option: Names | None = None,
    space: Path = "",
    config_column: str = "",
    parts: Mapping[str, str] | None = None,
    failed_value: Iterable[float] | None = None,
    prior: Model | None = None,
    stamp: str = "",
    strategy: Literal["auto", "classification", "regression", "specialized", "distilled"] = "auto",
    select_features: bool = False,
    max_depth: int | None = None,
    min_split: int | None = None,
    max_leaves: int | None = None,
    max_bytes: int | None = None,
    rules_only: bool = False,
    cutoff: float | Literal["balanced"] | None = None,
    safety: float | None = None,
    folds: int | None = None,
    seed: int = 0,
) -> Model:
    """Trains a model on `data`, which has one row per measured configuration, as `espalier train` does."""
    options = dict(
        accept=to_list(accept), metric=to_list(metric), ignore=to_list(ignore), option=to_list(option),
        space=os.fspath(space), config_column=config_column, parts=dict(parts or {}),
        failed_value=None if failed_value is None else list(failed_value), prior=prior and prior._native,
        stamp=stamp, strategy=strategy, select_features=select_features, max_depth=max_depth, min_split=min_split,
        max_leaves=max_leaves, max_bytes=max_bytes, rules_only=rules_only, balanced=cutoff == "balanced",
        cutoff=None if cutoff == "balanced" else cutoff, safety=safety, folds=folds, seed=seed,
    )
    native, summary = _native.train(to_table(data, config_column), options)
    result = json.loads(summary)
    _emit_warnings(result.get("notes", []))
    return Model(native, result)
