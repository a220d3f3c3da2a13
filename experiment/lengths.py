"""Sizes on the screen, written with their unit."""

from typing import Annotated

from pydantic import AfterValidator


def split_length(length: str) -> tuple[float, str]:
    """The number and the unit of ``"10 deg"`` or ``"15 cm"``."""
    for unit, most in (("deg", 90), ("cm", 500)):
        if length.strip().endswith(unit):
            try:
                number = float(length.strip().removesuffix(unit))
            except ValueError:
                break
            if 0 < number <= most:
                return number, unit
    raise ValueError(f'{length!r} is no size; write it as "10 deg" (up to 90) or "15 cm"')


def _checked(length: str) -> str:
    split_length(length)
    return length


Length = Annotated[str, AfterValidator(_checked)]
