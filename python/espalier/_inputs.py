"""Converts DataFrames, dicts and paths to the native library's tables and configurations."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import _native

Path = str | os.PathLike[str]
Names = str | Iterable[str]
Configuration = Mapping[str, Any] | Path


def to_list(names: Names | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _to_python_scalar(value: Any) -> Any:
    """Converts a NumPy scalar. A float32 is converted through its shortest decimal form, so that 0.1 stays 0.1."""
    if isinstance(value, np.floating):
        return float(str(value))
    return value.item() if isinstance(value, np.generic) else value


def _convert_column(name: object, cells: Any) -> tuple[str, Any, list[str] | None]:
    """Returns (name, numbers, None) for a numeric column, and otherwise (name, codes, category labels)."""
    values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else None
    if values is not None and (values.dtype == np.float64 or values.dtype.kind in "iu" and _fits_in_float(values)):
        return str(name), values, None
    codes, distinct = pd.factorize(cells if values is None else values)
    return str(name), codes, [str(_to_python_scalar(value)) for value in distinct]


def _fits_in_float(integers: Any) -> bool:
    """Returns whether all `integers` have a magnitude below 2**53, so that a float64 represents them exactly."""
    return bool(integers.size == 0 or -(2**53) < integers.min() and integers.max() < 2**53)


def to_table(data: Any, config_column: str = "") -> _native.Table:
    """Converts `data`, which is a path or anything that pd.DataFrame accepts."""
    if isinstance(data, (str, os.PathLike)):
        return _native.load_table(os.fspath(data), config_column)
    if config_column:
        raise _native.Error("`config_column` holds paths relative to the table, so `data` must be the table's path")
    return _native.make_table([_convert_column(name, cells) for name, cells in pd.DataFrame(data).items()])


def _flatten_settings(settings: Mapping[Any, Any], section: str = "") -> Iterator[tuple[str, Any]]:
    """Yields (dotted name, value) for each leaf of the nested `settings`, skipping missing values."""
    for key, value in settings.items():
        if isinstance(value, (list, tuple)):
            value = dict(enumerate(value))
        if isinstance(value, Mapping):
            yield from _flatten_settings(value, f"{section}{key}.")
        elif not pd.isna(value):
            value = _to_python_scalar(value)
            is_exact = isinstance(value, float) or isinstance(value, int) and abs(value) < 2**63
            yield f"{section}{key}", value if is_exact else str(value)


def to_configuration(configuration: Configuration, at: str = "", absent_is_off: bool = False) -> _native.Configuration:
    if isinstance(configuration, (str, os.PathLike)):
        return _native.load_configuration(os.fspath(configuration), at, absent_is_off)
    if at:
        raise _native.Error("`at` applies only to a file; for a dict, pass the nested section itself")
    return _native.make_configuration(dict(_flatten_settings(configuration)), absent_is_off)
