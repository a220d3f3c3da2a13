"""How often each heartbeat test fires, in worlds with and without a real effect.

    python benchmarks/worlds.py [--participants 1000] [--cohorts 500] [--jobs 2] [WORLD ...]

Cohorts of 32 are drawn from each world's participants, and every method sees the same cohorts.
"""

import argparse
import time

import numpy as np
import pandas as pd
import worlds_plain as plain
from joblib import Parallel, delayed

from heartlock.analysis.eeg.heartbeat import measures, published
from heartlock.analysis.eeg.heartbeat.checking import checked_recording
from heartlock.analysis.eeg.heartbeat.isolated import decode_isolated
from heartlock.analysis.eeg.heartbeat.pooling import pool
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.statistics.group import t_test
from heartlock.simulation.worlds import SYSTOLE_S, WORLDS, simulate_participant

COHORT = 32
SETTINGS = HeartbeatSettings(cluster_permutations=999)
CENTRES = published.window_centres(SETTINGS)
CENTRES = CENTRES[published.within(CENTRES, SETTINGS.component_s)]


def measure(world, seed):
    given = simulate_participant(world, seed).as_mne()
    recording = checked_recording(given, SYSTOLE_S)
    model = measures.fit_model(recording, SETTINGS)
    az = decode_isolated(model.without_beats(), CENTRES, SETTINGS).az
    return measures.measure(recording, model, SETTINGS), az, plain.measure(recording)


def run_world(name, participants, cohorts, seed):
    """The percentage of cohorts in which each test fires, and the CPU time taken."""
    started, key = time.process_time(), [seed, list(WORLDS).index(name)]
    people = [measure(WORLDS[name], [*key, i]) for i in range(participants)]
    rng, rows = np.random.default_rng(key), []
    for number in range(cohorts):
        drawn = [people[i] for i in rng.choice(participants, COHORT, replace=False)]
        ours, az, yardstick = zip(*drawn, strict=True)
        controlled = pool([one.evidence for one in ours], SETTINGS, number).tests
        controlled["Az"] = t_test(np.mean(az, axis=1), 0.5)
        rows.append(
            {("published", test): r.p for test, r in measures.published_tests(ours).items()}
            | {("plain", test): p for test, p in plain.p_values(yardstick, rng).items()}
            | {("controlled", test): result.p for test, result in controlled.items()}
        )
    rates = 100 * (pd.DataFrame(rows) < 0.05).mean()
    peak = np.mean([az for _, az, _ in people], axis=0).max()
    print(f"{name}: {rates.round(1).tolist()}; controlled Az peaks at {peak:.3f}", flush=True)
    return rates.set_axis(pd.MultiIndex.from_tuples(rates.index)), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=list(WORLDS))
    for option, default in [("participants", 1000), ("cohorts", 500), ("jobs", 2), ("seed", 0)]:
        parser.add_argument(f"--{option}", type=int, default=default)
    options = parser.parse_args()
    started = time.perf_counter()
    results = Parallel(options.jobs)(
        delayed(run_world)(name, options.participants, options.cohorts, options.seed)
        for name in options.worlds
    )
    table = pd.DataFrame([rates for rates, _ in results], index=options.worlds)
    print("\nPercentage of cohorts with p < 0.05\n" + table.round(1).to_string())

    false, shortfalls = [], []
    for name, rates in table.iterrows():
        true = WORLDS[name].true_tests
        false += [rate for test, rate in rates["controlled"].items() if test not in true]
        shortfalls += [
            rates["plain", t] - rates["controlled", t] for t in true & {*rates["plain"].index}
        ]
    print(f"\nHighest false-positive rate: {max(false):.1f}% (target: at most 10)")
    print(f"Mean of {len(false)} false-positive rates: {np.mean(false):.1f}% (target: 3 to 7)")
    if shortfalls:
        print(f"Most power lost to the plain method: {max(shortfalls):.1f} points (target: none)")
    cpu, wall = sum(cpu for _, cpu in results), time.perf_counter() - started
    print(f"{wall / 60:.1f} minutes, {cpu / 60:.1f} of CPU (target: within 20)")


if __name__ == "__main__":
    main()
