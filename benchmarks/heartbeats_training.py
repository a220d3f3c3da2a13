"""Make the weights of the beat detector's and the T-wave finder's networks.

    python benchmarks/heartbeats_training.py beat|t_wave [--cross-validate] [--data FOLDER]

With --cross-validate nothing is written: each record is scored by weights trained without it.
Records 118 and 119, on which the noise stress test is built, are never trained on.
"""

import argparse
import os
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import heartbeats
from heartbeats_episodes import SFREQ, Episodes, Noises, log_uniform

from heartlock.online.cardiac import looks, scan, twave
from heartlock.online.cardiac.weights import layers_of, stored_weights
from heartlock.progress import progress
from support.ecg_records import LUDB_LEADS, read_ludb, read_mit, stems

BEAT_WIDTHS = (looks.FEATURES, looks.FIRST, looks.SECOND, 1)
CREDIT = """Made by benchmarks/heartbeats_training.py from PhysioNet's MIT-BIH Arrhythmia Database
(Moody & Mark 2001, ODC-By), Noise Stress Test Database (Moody, Muldrow & Mark 1984) and Lobachevsky
University Database (Kalyakulina et al. 2020, ODC-By)."""


def random_weights(widths):
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, (2 / a) ** 0.5, b * (a + 1)) for a, b in pairwise(widths)]
    return np.concatenate(layers).astype(np.float32)


def descend(weights, widths, features, slope_of_loss, epochs, batch, decay):
    """Adam with weight decay, in place. ``slope_of_loss(scores, rows)`` is by each score."""
    rng, layers = np.random.default_rng(0), layers_of(weights, widths)
    gradient, mean, square = np.zeros((3, len(weights)), np.float32)
    gradients = layers_of(gradient, widths)
    order = np.concatenate([rng.permutation(len(features)) for _ in range(epochs)])
    batches = order[: len(order) // batch * batch].reshape(-1, batch)
    for step, rows in enumerate(progress(batches, "Training"), 1):
        inputs = [features[rows].reshape(-1, widths[0])]
        for matrix, bias in layers:
            scores = inputs[-1] @ matrix + bias
            inputs.append(np.maximum(scores, 0))
        slope = slope_of_loss(scores.reshape(batch, -1), rows).reshape(-1, 1) / batch
        for depth in reversed(range(len(layers))):
            gradients[depth][0][:], gradients[depth][1][:] = inputs[depth].T @ slope, slope.sum(0)
            if depth:
                slope = (slope @ layers[depth][0].T) * (inputs[depth] > 0)
        # The tiny terms keep dead units out of the denormal numbers, which are slow.
        mean += 0.1 * (gradient + 1e-20 - mean)
        square += 0.01 * (gradient**2 + 1e-20 - square)
        rate = 4e-3 * min(step / 100, 1) * (1 - step / len(batches))
        weights -= rate * (mean / (np.sqrt(square) + 1e-8) + decay * weights)


def label_candidates(weights, episodes):
    """Run the detector, and return its candidates' features, truth and weight in the loss."""
    ecg, beats, (start, stop), sfreq = episodes.draw()
    findings = np.zeros(scan.most_findings(len(ecg) / sfreq), scan.FINDING)
    features = np.empty((len(findings), looks.FEATURES), np.float32)
    raw = scan.read_only(np.ascontiguousarray(ecg))
    count = scan.scan(scan.new_state(sfreq), raw, 0, False, weights, findings, features)
    rows = np.flatnonzero(findings["what"][:count] == scan.CANDIDATE)
    centres, truth = findings["centre"][rows], np.zeros(len(rows), np.float32)
    known = (centres > start) & (centres < stop)
    if len(beats) and len(rows):
        # The nearest candidate is the beat. Others on the same QRS are neither right nor wrong.
        apart_s = np.abs(centres[:, None] - beats) / SFREQ
        nearest, by_s = apart_s.argmin(axis=0), apart_s.min(axis=0)
        known &= apart_s.min(axis=1) > 0.06
        known[nearest[by_s < 0.14]] = False
        known[nearest[by_s < 0.085]] = truth[nearest[by_s < 0.085]] = True
    # One in five of the easy cases stands for the rest.
    kept = np.where(findings["evidence"][rows] * (2 * truth - 1) > 5, 0.2, 1).astype(np.float32)
    known &= episodes.rng.random(len(rows)) < kept
    return features[rows[known]], truth[known], 1 / kept[known]


def train_beat(mitdb, ludb, noises):
    """The features depend on earlier decisions, so each round is gathered by the one before."""
    weights = random_weights(BEAT_WIDTHS)
    mitdb = [record for record in mitdb if record.name not in ("118", "119")]
    for seed, (count, epochs) in enumerate([(400, 6), (600, 8), (1000, 8), (12_000, 14)]):
        episodes = Episodes(mitdb, ludb, noises, seed)
        drawn = [label_candidates(weights, episodes) for _ in progress(range(count), "Drawing")]
        features, truth, worth = map(np.concatenate, zip(*drawn, strict=True))

        def slope(scores, rows, truth=truth, worth=worth):
            return (expit(scores[:, 0]) - truth[rows]) * worth[rows]

        descend(weights, BEAT_WIDTHS, features, slope, epochs, 512, 0.03)
    return weights


def train_t_wave(ludb, noises):
    """On leads II and V5, with some of another lead, noise, another speed and either sign."""
    rng, features, ends_s = np.random.default_rng(0), [], []
    for _ in progress(range(80 * len(ludb)), "Drawing"):
        name = rng.choice(list(LUDB_LEADS), p=[0.65, 0.35])
        record = ludb[rng.integers(len(ludb))][name]
        ecg = record.leads[LUDB_LEADS[name]] + rng.normal(0, 0.15) * record.leads[rng.integers(12)]
        ecg += noises.draw(rng, len(ecg)) * np.ptp(ecg) * log_uniform(rng, 0.0005, 0.01)
        sfreq = record.sfreq * log_uniform(rng, 0.88, 1.2)
        peaks = record.beats + float(rng.integers(-8, 9))
        batches = twave.describe_moments(ecg, sfreq, peaks)
        for beat, moments in (pair for batch in batches for pair in zip(*batch[:2], strict=True)):
            end_s = (record.t_wave_ends[beat] - peaks[beat]) / sfreq
            if twave.ENDS[0] < end_s < twave.ENDS[-1] and rng.random() < 0.3:
                moments[:, : -twave.CONTEXT] *= rng.choice([1, -1])
                features.append(moments.copy())
                ends_s.append(end_s)
    truth = softmax(-0.5 * ((twave.ENDS - np.c_[ends_s]) / 0.008) ** 2, axis=1).astype(np.float32)
    weights = random_weights(twave.WIDTHS)

    def slope(scores, rows):
        return softmax(scores, axis=1) - truth[rows]

    descend(weights, twave.WIDTHS, np.array(features), slope, 8, 32, 0.3)
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["beat", "t_wave"])
    parser.add_argument("--cross-validate", action="store_true")
    parser.add_argument("--data", type=Path, default=os.environ.get("HEARTLOCK_REFERENCE_DATA"))
    arguments = parser.parse_args()
    folder, network = heartbeats.ecg_folder(arguments.data), arguments.network
    noises = Noises(folder)
    ludb = [{lead: read_ludb(s, lead) for lead in LUDB_LEADS} for s in stems(folder / "ludb")]
    mitdb = [read_mit(stem) for stem in stems(folder / "mitdb")] if network == "beat" else []

    def train(records):
        if network == "beat":
            return train_beat(records, [record["ii"] for record in ludb], noises)
        return train_t_wave(records, noises)

    records = mitdb or ludb
    if not arguments.cross_validate:
        numbers = " ".join(f"{weight:.4f}" for weight in train(records))
        lines = [*(f"# {line}" for line in textwrap.wrap(CREDIT, 98)), *textwrap.wrap(numbers, 100)]
        path = ROOT / "online" / "cardiac" / f"{network}_weights.txt"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return
    folds, scores = 3, []
    for fold in range(folds):
        weights = train([record for i, record in enumerate(records) if i % folds != fold])
        # The loaded weights are one shared array, so this reaches every detector in this process.
        stored_weights(network)[:] = weights
        for record in records[fold::folds]:
            score = heartbeats.score_record if mitdb else heartbeats.t_wave_errors
            scores.append(score(record if mitdb else record["ii"]))
    if mitdb:
        heartbeats.print_accuracy("mitdb", scores)
    else:
        heartbeats.print_t_waves(scores)


if __name__ == "__main__":
    main()
