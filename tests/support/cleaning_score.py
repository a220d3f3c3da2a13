"""Cleaning scored from outside, against the parts of a simulated recording."""

from unittest import mock

import numpy as np
import pandas as pd

from heartlock.analysis.choices import CleaningChoices
from heartlock.analysis.eeg.cleaning import clean
from heartlock.analysis.eeg.components import decompose
from heartlock.analysis.eeg.recording import Source, join_runs
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.simulation.recording import SimulatedRecording

RESPONSES = ("hep", "hep_surprise", "p3", "frn", "signed_pe", "surprise", "face", "visual")


def simulate(seconds, seed, **options):
    rng = np.random.default_rng(seed)
    onsets = np.arange(4, seconds - 4, 3.0)
    onsets += rng.uniform(0, 0.5, len(onsets))
    error = rng.uniform(-1, 1, len(onsets))
    outcomes = pd.DataFrame(
        {"onset": onsets, "correct": error > 0, "reward_pe": error, "absolute_pe": np.abs(error)}
    )
    cues = pd.DataFrame(
        {"onset": onsets - 1, "category": rng.choice(["face", "house"], len(onsets))}
    )
    return SimulatedRecording(outcomes, cues, seed=seed, duration_s=seconds, **options)


def joined(raw, settings=None):
    ecg = raw.get_data("ecg")[0] if "ecg" in raw else None
    return join_runs([Source("run", raw, ecg)], settings or CleaningSettings())


def cleaned(raw, beats, settings=None, task="weather", **choices):
    table = pd.DataFrame({"onset": beats, "doubtful": False, "ectopic": False})
    settings = settings or CleaningSettings()
    return clean(joined(raw, settings), table, task, settings, CleaningChoices(**choices), seed=1)


def score(simulated, responses=RESPONSES, settings=None):
    """The share of each artefact's variance removed, and of each response's amplitude kept.

    The recording is cleaned, and then again with the same components but without its responses.
    What is left of an artefact is whatever still follows its true time courses, and what is kept
    of the responses is the difference between the two results.
    """

    def truth(*names):
        recording = joined(simulated.part(*names), settings)
        data = recording.data[: len(recording.layout.scalp)]
        return data - data.mean(axis=0)

    def result(*names):
        raw = cleaned(simulated.part(*names), simulated.beats, settings)[0]
        return (1e6 * raw.get_data("eeg")).astype(np.float32)

    fitted = []

    def fitted_once(*arguments):
        fitted.append(fitted[0] if fitted else decompose(*arguments))
        return fitted[0]

    with mock.patch("heartlock.analysis.eeg.removal.decompose", fitted_once):
        whole = result(*simulated.parts)
        plain = result("noise", "eyes", "cardiac", "bad_channels")
    error = plain - truth("noise")
    scores = {}
    for name in ("eyes", "cardiac"):
        artefact = truth(name)
        power, maps = np.linalg.eigh(artefact.astype(float) @ artefact.T)
        courses = np.linalg.qr((maps[:, power > 1e-4 * power[-1]].T @ artefact).T)[0]
        scores[name] = 1 - ((error @ courses) ** 2).sum() / power.sum()
    error = whole - plain - truth(*simulated.responses)
    for name in responses:
        planted = truth(name)
        scores[name] = 1 + (error * planted).sum(dtype=float) / (planted**2).sum(dtype=float)
    return scores
