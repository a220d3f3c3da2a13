"""Wall time and peak memory of the commands that no other benchmark times, and of the detector's
Python interface from a minute to a day of ECG.

    python benchmarks/commands.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import heartlock
from heartlock.simulation.body import Body

HEARTLOCK = Path(sys.executable).with_name("heartlock")
COMMANDS = {
    "--help": 7,
    "init .": 1,
    "recover": 3,
    "instructions coins": 1,
    "stimuli": 1,
    "check --simulate": 1,
    "demo weather": 1,
    "demo coins --task coins": 1,
}


def measure(command, folder):
    started = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as folder:
        bare = min(measure([sys.executable, "-c", "import heartlock"], folder) for _ in range(5))
        print(f"import heartlock, with Python's own start: {bare[0]:.2f} s")
        for words, repeats in COMMANDS.items():
            runs = [measure([HEARTLOCK, *words.split()], folder) for _ in range(repeats)]
            seconds, megabytes = np.median(runs, axis=0)
            print(f"heartlock {words}: {seconds:.2f} s, {megabytes:.0f} MB")
    for hours in (1 / 60, 1 / 60, 1, 10):
        ecg = Body(1000, (), seed=0).read(round(hours * 3_600_000))[1]
        started = time.perf_counter()
        beats = heartlock.detect_beats(ecg, 1000)
        found = time.perf_counter()
        heartlock.t_wave_ends(ecg, 1000, beats)
        print(
            f"{60 * hours:.0f} minutes at 1000 Hz: detect_beats {found - started:.3f} s, "
            f"t_wave_ends {time.perf_counter() - found:.3f} s"
        )


if __name__ == "__main__":
    main()
