"""Both error rates of the balance alarm, by simulation, looking after every trial.

Each session has a heart of its own: 50 to 100 beats a minute, drifting, with breathing and noise.
Fair outcomes fall at random moments, and are expected by the mean of the last few RR intervals,
as they are live. One in twenty has no phase.
"""

import numpy as np

from heartlock.online.balance import Balance, systolic_chance
from heartlock.progress import progress

SESSIONS, SYSTOLE_S = 1000, 0.3
TASKS = {"weather": (480, 7.5), "coins": (1200, 3.8)}  # Trials, and seconds for each.


def raises_alarm(task, trials, shift, random):
    trial_s = TASKS[task][1]
    beat = np.arange(round(2.5 * trial_s * trials) + 50)
    wander = 0.08 * np.sin(beat / random.uniform(100, 900)) + 0.04 * np.sin(beat * 1.5)
    rr_s = 60 / random.uniform(50, 100) * (1 + wander + random.normal(0, 0.025, len(beat)))
    beats = np.cumsum(rr_s)
    onsets = 15 + np.cumsum(trial_s + random.uniform(-0.5, 0.5, trials))
    balance = Balance()
    for trial, (onset, last) in enumerate(zip(onsets, beats.searchsorted(onsets) - 1, strict=True)):
        lost, luck, first, second = random.random(4).tolist()
        if lost < 0.05:
            continue
        chance = systolic_chance((beats[last] - beats[last - 8]) / 8, SYSTOLE_S)
        systolic = luck < chance + shift if shift else onset - beats[last] < SYSTOLE_S
        if task == "weather":
            conditions = {"scheme": str(trial // 60 % 4), "correct": str(first < 0.7)}
        else:
            conditions = {"masked": str(first < 0.5), "reward": str(second < 0.58)}
        balance.add(bool(systolic), float(chance), conditions)
        if balance.is_off():
            return True
    return False


def main():
    random = np.random.default_rng(0)
    cases = [(task, trials, 0, "under 5%") for task, (trials, _) in TASKS.items()]
    cases += [("weather", 240, shift, "over 90%") for shift in (-0.15, 0.15)]
    for task, trials, shift, target in cases:
        name = f"{task}, {trials} trials, " + (f"{100 * shift:+.0f} points" if shift else "fair")
        raised = [
            raises_alarm(task, trials, shift, random) for _ in progress(range(SESSIONS), name)
        ]
        print(f"{name}: alarm in {np.mean(raised):.1%} of {SESSIONS} sessions (target: {target})")


if __name__ == "__main__":
    main()
