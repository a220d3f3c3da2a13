"""Time and peak memory of the analysis's commands and functions, from small inputs to ten times
the usual length, and ten times the participants.

    python benchmarks/scaling.py [SIZE ...]

Each runs in a process of its own, on one thread. The largest needs 14 GB of disk and 15 of memory.
"""

import sys
import tempfile
from pathlib import Path

from cleaning import measure

# Participants, trials, channels and rate.
SIZES = {
    "small": (1, 60, 16, 250),
    "usual": (1, 480, 64, 1000),
    "long": (1, 4800, 64, 1000),
    "few": (32, 120, 8, 100),
    "many": (320, 120, 8, 100),
}
FUNCTIONS = {
    "read_epochs": "heartlock.read_epochs(bids, '01')",
    "read_epochs, beats": "heartlock.read_epochs(bids, '01', lock='beat')",
    "quality_report": "heartlock.quality_report(bids, '01')",
    "heartbeat_effects, 3 times that": "c = heartlock.read_cleaned(bids, '01'); "
    "heartlock.heartbeat_effects([(c.raw, c.beats['onset'], c.outcomes)] * 3)",
}


def main(names):
    heartlock = (sys.executable, "-m", "heartlock")
    for name in names:
        options = dict(
            zip(("participants", "trials", "channels", "sfreq"), SIZES[name], strict=True)
        )
        print(f"\n{name}: {options}")
        with tempfile.TemporaryDirectory() as folder:
            bids = Path(folder, "bids")
            sizes = (f"--{option}={value}" for option, value in options.items())
            measure("simulate", *heartlock, "simulate", bids, "--seed=11", "--jobs=1", *sizes)
            for label in ("analyse", "analyse, with nothing changed"):
                measure(label, *heartlock, "analyse", bids, "--jobs=1")
            measure("review --list", *heartlock, "review", bids, "--participant=01", "--list")
            for label, code in FUNCTIONS.items():
                script = f"import sys, heartlock; bids = sys.argv[1]; {code}"
                measure(label, sys.executable, "-c", script, bids)


if __name__ == "__main__":
    main(sys.argv[1:] or SIZES)
