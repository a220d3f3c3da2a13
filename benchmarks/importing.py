"""Time and memory of 'heartlock simulate' and 'heartlock import', for an hour of 64 channels.

The peer is the usual script: MNE or pyxdf reads the file, and mne-bids writes it as BrainVision.
Usage: python benchmarks/importing.py [MINUTES]
"""

import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SFREQ, CHANNELS, TRIALS_A_MINUTE = 1000, 67, 8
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


def measure(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of one Python process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def seconds_of(data_file: Path):
    for second in range(data_file.stat().st_size // (4 * SFREQ * CHANNELS)):
        values = np.fromfile(
            data_file, "<f4", SFREQ * CHANNELS, offset=4 * second * SFREQ * CHANNELS
        )
        yield values.reshape(SFREQ, CHANNELS)


def write_xdf(data_file: Path, path: Path) -> None:
    def chunk(tag: int, content: bytes) -> bytes:
        return struct.pack("<BIHI", 4, len(content) + 6, tag, 1) + content

    header = (
        f"<info><name>Amp</name><type>EEG</type><channel_count>{CHANNELS}</channel_count>"
        f"<nominal_srate>{SFREQ}</nominal_srate><channel_format>float32</channel_format></info>"
    )
    rows = np.zeros(SFREQ, [("width", "u1"), ("stamp", "<f8"), ("values", "<f4", CHANNELS)])
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(b"XDF:" + chunk(2, header.encode()))
        for second, values in enumerate(seconds_of(data_file)):
            jitter = np.repeat(rng.normal(0, 0.001, SFREQ // 20), 20)
            rows["width"], rows["values"] = 8, values
            rows["stamp"] = second + np.arange(SFREQ) / SFREQ + jitter
            file.write(chunk(3, struct.pack("<BI", 4, SFREQ) + rows.tobytes()))
        file.write(chunk(6, b"<info/>"))


def write_bdf(data_file: Path, path: Path) -> None:
    records = data_file.stat().st_size // (4 * SFREQ * CHANNELS)
    fixed = [(8, "\xffBIOSEMI"), (160, ""), (16, "01.01.2000.00.00"), (8, 256 * (CHANNELS + 1))]
    fixed += [(44, "24BIT"), (8, records), (8, 1), (4, CHANNELS)]
    labels = [(16, name) for name in (*(f"E{n}" for n in range(CHANNELS - 1)), "Status")]
    alike = [(80, ""), (8, "uV"), (8, -262144), (8, 262143), (8, -8388608), (8, 8388607)]
    alike += [(80, ""), (8, SFREQ), (32, "")]
    cells = [*fixed, *labels, *(cell for cell in alike for _ in labels)]
    with path.open("wb") as file:
        file.write("".join(str(cell).ljust(size) for size, cell in cells).encode("latin1"))
        for values in seconds_of(data_file):
            counts = np.ascontiguousarray(32 * values.T, "<i4")
            counts[-1] = np.arange(SFREQ) // 990
            file.write(counts.view("u1").reshape(-1, 4)[:, :3].tobytes())


def main(minutes: int = 60) -> None:
    with TemporaryDirectory() as scratch:
        folder, trials = Path(scratch), TRIALS_A_MINUTE * minutes
        arguments = ["simulate", folder / "cohort", "--participants", 1, "--trials", trials]
        cpu, memory = measure("-m", "heartlock", *arguments)
        data_file = next((folder / "cohort").rglob("*.eeg"))
        length = data_file.stat().st_size / (4 * CHANNELS * SFREQ * 60)
        print(f"simulate {length:.0f} min: {cpu:.1f} s, {memory:.2f} GB")
        for suffix, write in ((".vhdr", None), (".bdf", write_bdf), (".xdf", write_xdf)):
            file = data_file.with_suffix(suffix)
            if write:
                write(data_file, file)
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
