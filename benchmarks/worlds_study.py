"""The paper's whole study, from cleaned data to the group report's EEG sections.

    python benchmarks/worlds_study.py [--participants 32] [--jobs 2] [--world NAME] [--out DIR]

Each participant has an hour of 62 channels at 250 Hz. Making the data is not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from heartlock.analysis.eeg.evoked import evoked_responses
from heartlock.analysis.eeg.heartbeat.findings import participant_step
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.eeg.settings import EegSettings
from heartlock.analysis.report.heartbeat.assembly import heartbeat_sections
from heartlock.analysis.report.page import write_page
from heartlock.analysis.steps.group import evoked
from heartlock.simulation.head import CAP
from heartlock.simulation.worlds import WORLDS, simulate_cleaned


def analyse(world, number):
    cleaned = simulate_cleaned(WORLDS[world], number, CAP[:62], blocks=8, sfreq=250, trial_s=7.5)
    started = time.process_time()
    findings = participant_step(cleaned, HeartbeatSettings(), number)
    responses = evoked_responses(
        cleaned, EegSettings(), "average", cleaned.outcomes["correct"].mean()
    )
    return findings, responses, time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=32)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--world", choices=WORLDS, default="double phase")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    results = Parallel(options.jobs)(
        delayed(analyse)(options.world, number) for number in range(options.participants)
    )
    findings, responses, seconds = zip(*results, strict=True)
    started = time.process_time()
    sections = heartbeat_sections(findings, "weather", HeartbeatSettings(), 0)
    sections += evoked(responses, "weather", EegSettings())
    with tempfile.TemporaryDirectory() as folder:
        write_page((options.out or Path(folder)) / "report.html", "Heartbeat effects", sections)
    group = time.process_time() - started
    print(sections[0].headline)
    print(f"CPU time: {np.mean(seconds):.1f} s a participant, and {group:.0f} s for the group")
    print(f"In all: {(sum(seconds) + group) / 60:.1f} minutes of one core (target: 10 on two)")


if __name__ == "__main__":
    main()
