"""One line of the preflight."""

from dataclasses import dataclass
from typing import Literal, Self

Verdict = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Check:
    """What was checked, how it went, and for a warning or a failure what to do."""

    name: str
    status: Verdict
    message: str
    solution: str = ""

    @classmethod
    def from_sentences(cls, name: str, status: Verdict, text: str) -> Self:
        """Of a text whose first sentence is the cause, and the rest what to do."""
        cause, _, solution = text.partition(". ")
        return cls(name, status, f"{cause.rstrip('.')}.", solution)
