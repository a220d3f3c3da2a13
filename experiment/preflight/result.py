"""One line of the preflight."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """What was checked, how it went, and for a warning or a failure what to do."""

    name: str
    status: Literal["pass", "warn", "fail"]
    message: str
    solution: str = ""
