"""The two loops over trials. Each is compiled once per model, with that model's functions."""

import math
from typing import Any

import numpy as np
from numba import njit

from heartlock.analysis.behaviour.likelihood.dual import like, seeded, slope, value
from heartlock.arrays import Floats, Ints

# The columns of the table of trials. The first two are the first fields of the task's trial.
FRESH, CHOICE, OUTCOME = 2, 3, 4
# Trials are scored a stretch at a time, which stays in the processor's nearest cache.
STRETCH = 240

# A model's own copy of each loop finds these among its globals.
start: Any = None
decide: Any = None
expect: Any = None
learn: Any = None
Parameters: Any = None
Trial: Any = None
COUNT = WIDTH = 0


@njit(cache=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def score_stretch(work: Floats, size: int, gradient: Floats, information: Floats) -> float:
    """The negative log-likelihood of a stretch, with its derivatives added to the last two.

    Row 0 of ``work`` holds the log odds of each choice made, rows 3 on their derivatives.
    """
    linear, product = 0.0, 1.0
    for t in range(size):
        odds = work[0, t]
        # exp(-|odds|) to 1e-13. Unlike the C library's, this is computed for many trials at once.
        x = -(40.0 if abs(odds) > 40.0 else abs(odds)) / 128
        small = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880))))
        small = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * small))))
        for _ in range(7):
            small *= small
        # The logarithm of a product needs one call, where a sum of logarithms needs one a trial.
        product *= 1 + small
        linear += -odds if odds < 0 else 0.0
        likelier = 1 / (1 + small)
        work[1, t] = likelier if odds < 0 else small * likelier
        work[2, t] = small * likelier * likelier
    for i in range(len(gradient)):
        total = 0.0
        for t in range(size):
            total += work[1, t] * work[3 + i, t]
        gradient[i] -= total
        for j in range(i + 1):
            total = 0.0
            for t in range(size):
                total += work[2, t] * work[3 + i, t] * work[3 + j, t]
            information[i, j] += total
            information[j, i] = information[i, j]
    return linear + math.log(product)


def score(
    trials: Any,
    edges: Ints,
    which: Ints,
    parameters: Floats,
    table: Floats,
    work: Floats,
    loss: Floats,
    gradient: Floats,
    information: Floats,
) -> None:
    """Add up each problem's negative log-likelihood, its gradient and its Fisher information."""
    for problem in range(len(which)):
        for index in range(COUNT):
            table[index, 0] = parameters[problem, index]
        p = Parameters(*seeded(table, COUNT, WIDTH))
        state, previous = like(start(p), p[0]), 0
        last = edges[which[problem] + 1]
        for first in range(edges[which[problem]], last, STRETCH):
            size = min(STRETCH, last - first)
            for step in range(size):
                t = np.uint64(first + step)
                if trials[t, FRESH]:
                    state, previous = like(start(p), p[0]), 0
                trial = Trial(np.int64(trials[t, 0]), np.int64(trials[t, 1]), previous)
                choice = int(trials[t, CHOICE] == 1)
                previous = 2 * choice - 1
                odds = like(decide(p, state, trial), p[0]) * previous
                work[0, step] = value(odds)
                for lane in range(WIDTH):
                    work[3 + lane, step] = slope(odds, lane)
                state = like(learn(p, state, trial, choice, float(trials[t, OUTCOME])), p[0])
            loss[problem] += score_stretch(work, size, gradient[problem], information[problem])


def play(
    trials: Any,
    edges: Ints,
    parameters: Floats,
    table: Floats,
    thresholds: Floats,
    outcomes: Any,
    odds: Floats,
    values: Floats,
) -> None:
    """Choose 1 where the log odds pass the threshold, and write down the choices and outcomes."""
    for series in range(len(edges) - 1):
        for index in range(COUNT):
            table[index, 0] = parameters[series, index]
        p = Parameters(*seeded(table, COUNT, WIDTH))
        state, previous = like(start(p), p[0]), 0
        for t in range(edges[series], edges[series + 1]):
            if trials[t, FRESH]:
                state, previous = like(start(p), p[0]), 0
            trial = Trial(np.int64(trials[t, 0]), np.int64(trials[t, 1]), previous)
            odds[t] = value(decide(p, state, trial))
            choice = int(odds[t] > thresholds[t])
            previous = 2 * choice - 1
            trials[t, CHOICE], trials[t, OUTCOME] = choice, outcomes[t, choice]
            values[t] = value(expect(p, state, trial, choice))
            state = like(learn(p, state, trial, choice, float(trials[t, OUTCOME])), p[0])
