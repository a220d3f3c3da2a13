"""Joining a model's functions to the loops over trials, and keeping the result between runs."""

import hashlib
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit

from heartlock.analysis.behaviour.likelihood import dual, kernels
from heartlock.analysis.behaviour.models.definition import CoinTrial, Model, WeatherTrial
from heartlock.errors import HeartlockError

ROLES = ("start", "decide", "expect", "learn")
# Each entry point that is left out shortens compiling.
_OUTER: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_OUTER, "no_cpython_wrapper": True, "forceinline": True}


@dataclass(frozen=True)
class Compiled:
    """A model's two loops, which compile at their first call, and the width of its numbers."""

    score: Callable[..., None]
    play: Callable[..., None]
    width: int


_COMPILED: dict[str, Compiled] = {}


def compiled(model: Model) -> Compiled:
    """The loops for this model. Models with the same equations share them."""
    key = fingerprint(model)
    if key not in _COMPILED:
        width = max(4, 1 << (len(model.names) - 1).bit_length())
        done: dict[Any, Any] = {}
        names = {role: _jitted(getattr(model, role), key, done) for role in ROLES} | {
            "Parameters": namedtuple("Parameters", model.names),
            "Trial": CoinTrial if model.task == "coins" else WeatherTrial,
            "COUNT": len(model.names),
            "WIDTH": width,
        }
        score, play = (_loop(each, names, key, model) for each in (kernels.score, kernels.play))
        _COMPILED[key] = Compiled(score, play, width)
    return _COMPILED[key]


def fingerprint(model: Model) -> str:
    """A digest of all that the compiled loops depend on: numba's cache would miss an edit."""
    functions = [_describe(getattr(model, role), ()) for role in ROLES]
    text = repr([model.task, model.names, functions])
    return hashlib.sha256(_own_source() + text.encode()).hexdigest()[:20]


@cache
def _own_source() -> bytes:
    return b"".join(Path(str(each)).read_bytes() for each in (__file__, dual.__file__))


def _surroundings(function: FunctionType) -> dict[str, Any]:
    """The globals and enclosed variables that a function may refer to."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    return found | {name: cell.cell_contents for name, cell in cells}


def _names(code: CodeType) -> list[str]:
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each)]
    return [*code.co_names, *inner]


def _describe(thing: Any, above: tuple[Any, ...]) -> Any:
    thing = getattr(thing, "py_func", thing)
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, [_describe(each, above) for each in thing.co_consts]
    if isinstance(thing, FunctionType) and thing not in above:
        parts = [thing.__code__, thing.__defaults__]
        for used in _surroundings(thing).values():
            members = vars(used) if isinstance(used, ModuleType) else {}
            parts += [used, *(members.get(name) for name in _names(thing.__code__))]
        return [_describe(each, (*above, thing)) for each in parts]
    if isinstance(thing, np.ndarray):
        return thing.tolist()
    return getattr(thing, "__name__", None) or repr(thing)


def _jitted(function: Any, key: str, done: dict[Any, Any]) -> Any:
    """A compiled copy of a function, which calls compiled copies of the functions it calls."""
    function = getattr(function, "py_func", function)
    if function not in done:
        # Loading cached code imports its module by name, which fails for a user's file.
        names = function.__globals__ | {"__name__": __name__}
        copy = FunctionType(
            function.__code__, names, None, function.__defaults__, function.__closure__
        )
        copy.__qualname__ = f"{function.__name__}_{len(done)}_{key}"
        done[function] = njit(**_INNER)(copy)
        for name, used in _surroundings(function).items():
            if isinstance(getattr(used, "py_func", used), FunctionType):
                names[name] = _jitted(used, key, done)
    return done[function]


def _loop(template: Any, names: dict[str, Any], key: str, model: Model) -> Callable[..., None]:
    copy = FunctionType(template.__code__, template.__globals__ | names)
    # numba names its cache files after the function, so each model gets files of its own.
    copy.__qualname__ = f"{template.__name__}_{key}"
    loop = njit(cache=True, **_OUTER)(copy)

    def call(*arguments: Any) -> None:
        try:
            loop(*arguments)
        except Exception as error:  # numba lets errors of many kinds through.
            raise HeartlockError(
                f"Model {model.name} cannot be compiled and run. Its functions may use numbers, "
                "tuples, arithmetic, comparisons, if, abs, min, max, and math's exp, log, sqrt and "
                f"tanh. numba says:\n{error}"
            ) from None

    return call
