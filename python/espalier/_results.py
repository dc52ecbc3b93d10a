"""Result types. Each `details` field holds the command's complete JSON output."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Verdict = Literal["accept", "reject", "unknown"]


class Note(UserWarning):
    """Warns that part of the input was skipped or ignored."""


@dataclass(frozen=True)
class Estimate:
    """A metric's estimated value and the bounds of its 90% interval."""

    value: float
    low: float
    high: float


def parse_estimates(result: Json) -> dict[str, Estimate]:
    return {
        entry["metric"]: Estimate(entry["value"], entry["low"], entry["high"]) for entry in result.get("estimates", [])
    }


@dataclass(frozen=True)
class Rule:
    profile: str
    number: int
    verdict: Verdict
    text: str
    probability: float | None
    rows: int | None

    @classmethod
    def from_json(cls, profile: str, rule: Json) -> "Rule":
        return cls(profile, rule["number"], rule["verdict"], rule["text"], rule.get("probability"), rule.get("rows"))


@dataclass(frozen=True)
class CheckResult:
    """The result of `Model.check`. It is truthy only if the verdict is accept."""

    verdict: Verdict
    reason: str
    rule: Rule | None
    estimates: dict[str, Estimate]
    messages: list[str]
    details: Json = field(repr=False)

    @classmethod
    def from_json(cls, result: Json) -> "CheckResult":
        rule = Rule.from_json(result["profile"], result["rule"]) if "rule" in result else None
        messages = [finding["message"] for finding in result.get("findings", [])]
        return cls(result["verdict"], result["reason"], rule, parse_estimates(result), messages, result)

    @property
    def accepted(self) -> bool:
        return self.verdict == "accept"

    def __bool__(self) -> bool:
        return self.accepted


def _parse_new_value(change: Json) -> bool | float | str:
    """Returns the new value of `change`. Text becomes a number only if it round-trips, so "3.10" stays text."""
    text: str = change["to"]
    if change.get("is_switch"):
        return text == "on"
    with suppress(ValueError):
        number = float(text) if "." in text else int(text)
        if str(number) == text and not change.get("is_string"):
            return number
    return text


@dataclass(frozen=True)
class Change:
    """A change to one option. `old` and `new` are text, such as `on` or `4`. `old` is None if it had no value."""

    option: str
    old: str | None
    new: str
    value: bool | float | str = field(default="", compare=False)  # `new` as a Python value.

    @classmethod
    def from_json(cls, change: Json) -> "Change":
        return cls(change["option"], change.get("from"), change["to"], _parse_new_value(change))


@dataclass(frozen=True)
class Alternative:
    changes: list[Change]
    estimates: dict[str, Estimate]

    @property
    def settings(self) -> dict[str, bool | float | str]:
        """The new values, to merge into the configuration: `configuration | alternative.settings`."""
        return {change.option: change.value for change in self.changes}


@dataclass(frozen=True)
class FixResult:
    """The result of `Model.fix`. It is falsy if no alternative was found.

    The first alternative is the one with the smallest saving beyond what the budget requires.
    """

    alternatives: list[Alternative]
    details: Json = field(repr=False)

    @classmethod
    def from_json(cls, result: Json) -> "FixResult":
        def parse_changes(alternative: Json) -> list[Change]:
            return [Change.from_json(entry) for entry in alternative.get("changes", [])]

        alternatives = result["alternatives"] if result.get("found") else []
        return cls(
            [Alternative(parse_changes(alternative), parse_estimates(alternative)) for alternative in alternatives],
            result,
        )

    def __bool__(self) -> bool:
        return bool(self.alternatives)
