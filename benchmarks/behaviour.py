"""Fitting against SciPy's L-BFGS-B with 10 starts on a numba likelihood, by CPU time on one core.

    python benchmarks/behaviour.py [coins] [weather] [scaling]

Needs the two papers' trial tables under $HEARTLOCK_REFERENCE_DATA/behaviour. The peer is written
here from the papers' equations, and shares no code with heartlock's models.
"""

import math
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from numba import njit
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from heartlock.analysis.behaviour import fit
from heartlock.analysis.behaviour.course import in_order
from heartlock.analysis.behaviour.fitting.hierarchical import fit_hierarchy
from heartlock.analysis.behaviour.fitting.maximum_likelihood import fit_each
from heartlock.analysis.behaviour.models import coins, weather
from heartlock.analysis.behaviour.schedule import schedule_of
from heartlock.analysis.behaviour.settings import BehaviourSettings
from heartlock.analysis.behaviour.tables import read_trials

FILES = {"coins": "correa2018-trials.csv", "weather": "fouragnan2024-trials.csv"}
SETTINGS = BehaviourSettings()
STARTS = 10


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def trials_of(task):
    folder = Path(os.environ["HEARTLOCK_REFERENCE_DATA"]) / "behaviour"
    return read_trials(folder / FILES[task], task)


def series_of(task):
    answers = in_order(trials_of(task).dropna(subset="choice"), task)
    series = schedule_of(answers, task, per_block=task == "weather").series
    return series, np.split(series.trials, series.edges[1:-1])


@njit
def coin_loss(free, slots, trials):
    """``slots`` gives each of the six parameters' place in ``free``, or -1 for zero."""
    p = np.where(slots < 0, 0.0, free[slots])
    q, last, total = np.zeros(2), -1, 0.0
    for t in range(len(trials)):
        masked, before, _, choice, reward = trials[t]
        stay = 0 if last < 0 else 1 if last == choice else -1
        odds = p[2 + before] * (q[choice] - q[1 - choice]) + p[4 + before] * stay
        total += math.log(1 + math.exp(-odds))
        q[choice] += p[masked] * (reward - q[choice])
        last = choice
    return total


@njit
def weather_loss(h, trials, mean, variance):
    """The simple model's negative log posterior."""
    alpha, beta = 1 / (1 + math.exp(-h[0])), math.exp(min(h[1], 25.0))
    gamma = 2 / (1 + math.exp(-h[2])) - 1
    values, last = np.full(2, 0.5), 0
    total = 0.5 * ((h - mean) ** 2 / variance + np.log(2 * np.pi * variance)).sum()
    for t in range(len(trials)):
        first, second, _, choice, outcome = trials[t]
        value = (values[first] + values[second]) / 2
        odds = (beta * (value - 0.5) + gamma * last) * (2 * choice - 1)
        total += math.log(1 + math.exp(-odds)) if odds > -30 else -odds
        values[first] += alpha * (outcome - value)
        if second != first:
            values[second] += alpha * (outcome - value)
        last = 2 * choice - 1
    return total


def best_of(loss, starts, arguments, bounds=None):
    runs = [minimize(loss, x, arguments, "L-BFGS-B", bounds=bounds) for x in starts]
    return min(runs, key=lambda run: run.fun)


def peer_coins(people):
    rng, losses = np.random.default_rng(0), {}
    for model in coins.MODELS:
        slots = np.where(model.loadings.any(axis=1), model.loadings.argmax(axis=1), -1)
        starts = rng.uniform(*model.bounds, (len(people), STARTS, len(model.free)))
        losses[model.name] = [
            best_of(coin_loss, own, (slots, trials), model.bounds.T).fun
            for own, trials in zip(starts, people, strict=True)
        ]
    return pd.DataFrame(losses)


def peer_em(blocks):
    """Equations 3 to 6, with Hessians by central differences."""
    rng, steps = np.random.default_rng(0), np.eye(3) * 1e-3
    mean, variance, before, iterations = np.full(3, 0.1), np.full(3, 100.0), np.inf, 0
    while True:
        iterations += 1
        runs, uncertainty = [], []
        for trials in blocks:
            given = (trials, mean, variance)
            starts = rng.normal(mean, np.sqrt(variance).clip(max=3), (STARTS, 3))
            runs.append(run := best_of(weather_loss, starts, given))
            hessian = [
                [
                    sum(
                        i * j * weather_loss(run.x + i * a + j * b, *given)
                        for i in (1, -1)
                        for j in (1, -1)
                    )
                    for a in steps
                ]
                for b in steps
            ]
            uncertainty.append(np.linalg.pinv(np.array(hessian) / 4e-6).diagonal())
        total, modes = sum(run.fun for run in runs), np.array([run.x for run in runs])
        if abs(total - before) < 0.001 or iterations == 800:
            return mean, np.sqrt(variance), iterations
        mean, variance = modes.mean(axis=0), modes.var(axis=0) + np.mean(uncertainty, axis=0)
        before = total


def on_coins():
    series, people = series_of("coins")

    def ours():
        found = fit_each(coins.MODELS, series, SETTINGS.starts, 0)
        return pd.DataFrame({each.model.name: each.loss for each in found})

    ours(), coin_loss(np.zeros(6), np.arange(6), people[0])  # Neither's compiling is timed.
    (found, seconds), (theirs, peer_seconds) = timed(ours), timed(peer_coins, people)
    excess = (found - theirs).to_numpy()
    print(
        f"{excess.size} coin fits: {seconds:.2f} s against {peer_seconds:.1f} s, "
        f"{peer_seconds / seconds:.0f} times faster (target 10)\n"
        f"  optima worse than the peer's by over 1e-4: {(excess > 1e-4).sum()} (target 0); "
        f"better: {(excess < -1e-4).sum()}; largest excess {excess.max():.1e}"
    )


def on_weather():
    series, blocks = series_of("weather")
    given = (weather.SIMPLE, series, SETTINGS.hierarchy, SETTINGS.starts, 0)
    fit_hierarchy(*given), weather_loss(np.zeros(3), blocks[0], np.zeros(3), np.ones(3))
    found, seconds = timed(fit_hierarchy, *given)
    (mean, sd, iterations), peer_seconds = timed(peer_em, blocks)
    ours = found.population
    print(
        f"EM, simple model, {len(blocks)} blocks: {seconds:.2f} s ({ours.iterations} iterations) "
        f"against {peer_seconds:.0f} s ({iterations}), {peer_seconds / seconds:.0f} times faster "
        f"(target 10)\n  largest difference in the population's means and SDs: "
        f"{np.abs([ours.mean - mean, ours.sd - sd]).max():.4f}"
    )


def on_scaling():
    # The check of parameter recovery otherwise has a fixed size, which would flatter the ratio.
    settings = BehaviourSettings(recovery={"cohorts": 1})
    for task in FILES:
        trials = trials_of(task)
        copies = [trials.assign(participant=trials["participant"] + f"x{n}") for n in range(10)]
        fit(trials, task, settings)
        once, tenfold = (timed(fit, t, task, settings)[1] for t in (trials, pd.concat(copies)))
        people = trials["participant"].nunique()
        print(
            f"heartlock.fit, {task}: {once:.1f} s for {people} participants, {tenfold:.1f} s for "
            f"{10 * people}: {tenfold / once:.1f} times as long (target about 10 or less)"
        )


if __name__ == "__main__":
    parts = {"coins": on_coins, "weather": on_weather, "scaling": on_scaling}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
