"""Learns from measured configurations which ones meet a budget.

    model = espalier.train(frame, accept="size <= 1MiB")
    model.check({"lto": True, "threads": 4}).accepted
"""

from ._model import Model, load, train
from ._native import Error, InsufficientData
from ._results import Alternative, Change, CheckResult, Estimate, FixResult, Note, Rule

__all__ = [
    "Alternative",
    "Change",
    "CheckResult",
    "Error",
    "Estimate",
    "FixResult",
    "InsufficientData",
    "Model",
    "Note",
    "Rule",
    "load",
    "train",
]
