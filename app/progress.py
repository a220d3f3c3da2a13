"""A progress bar on standard error, for anything that takes longer than a moment."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.status import Status

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield ``items`` while a bar counts them."""
    return track(items, escape(description), total=total, console=Console(stderr=True))


def working(description: str) -> Status:
    """A spinner on a terminal, for a step whose length is not known."""
    return Console(stderr=True).status(escape(description))
