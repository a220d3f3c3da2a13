"""Time and memory of 'heartlock simulate' and 'heartlock import', for an hour of 67 channels.

The peer is the usual script: MNE or pyxdf reads the file, and mne-bids writes it as BrainVision.
Usage: python benchmarks/importing.py [MINUTES]
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sizes import SFREQ, WRITERS, Size, measure

CHANNELS, TRIALS_A_MINUTE = 67, 8
PEER = """
import sys, mne, mne_bids
if sys.argv[1].endswith(".xdf"):
    import pyxdf
    data = pyxdf.load_xdf(sys.argv[1])[0][0]["time_series"]
    raw = mne.io.RawArray(1e-6 * data.T, mne.create_info(data.shape[1], 1000, "eeg"))
else:
    raw = mne.io.read_raw(sys.argv[1])
path = mne_bids.BIDSPath("01", task="rest", datatype="eeg", root=sys.argv[2])
mne_bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True)
"""


def main(minutes: int = 60) -> None:
    with TemporaryDirectory() as scratch:
        folder, trials = Path(scratch), TRIALS_A_MINUTE * minutes
        arguments = ["simulate", folder / "cohort", "--participants", 1, "--trials", trials]
        cpu, memory = measure("-m", "heartlock", *arguments)
        data_file = next((folder / "cohort").rglob("*.eeg"))
        length = data_file.stat().st_size / (4 * CHANNELS * SFREQ * 60)
        print(f"simulate {length:.0f} min: {cpu:.1f} s, {memory:.2f} GB")
        for suffix in ("vhdr", "bdf", "xdf"):
            file = folder / f"lab.{suffix}"
            WRITERS[suffix](file, Size(60 * minutes, CHANNELS, trials), 0)
            ours = measure("-m", "heartlock", "import", file, "--out", folder / "out")
            shutil.rmtree(folder / "out")
            peer = measure("-c", PEER, file, folder / "out")
            shutil.rmtree(folder / "out")
            print(
                f"import {suffix}: {ours[0]:.1f} s, {ours[1]:.2f} GB; "
                f"peer {peer[0]:.1f} s, {peer[1]:.2f} GB; "
                f"the peer takes {peer[0] / ours[0]:.1f} times as long"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
