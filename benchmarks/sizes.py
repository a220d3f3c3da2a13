"""CPU time and peak memory of 'heartlock import' and 'recover', from small inputs to very large.

    python benchmarks/sizes.py [KIND...] [SIZE...]

Kinds: vhdr bdf edf xdf table recover. Sizes: small usual long wide events runs.
The largest needs 15 GB in the temporary folder.
"""

import os
import struct
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

SFREQ = 1000
MAPPING = '[events]\n1 = "cue"\n2 = "choice"\n3 = "outcome"\n'


@dataclass(frozen=True)
class Size:
    seconds: int
    channels: int
    trials: int
    """Each has three events."""
    runs: int = 1

    @property
    def samples(self):
        """Of the events."""
        return np.linspace(SFREQ, (self.seconds - 1) * SFREQ, 3 * self.trials).astype(int)

    @property
    def labels(self):
        return [*(f"E{n}" for n in range(1, self.channels)), "ECG"]

    def second(self, seed):
        return np.random.default_rng(seed).normal(0, 20, (SFREQ, self.channels)).astype("<f4")


SIZES = {
    "small": Size(60, 8, 10),
    "usual": Size(3600, 64, 1000),
    "long": Size(36_000, 32, 1000),
    "wide": Size(1800, 640, 1000),
    "events": Size(3600, 64, 10_000),
    "runs": Size(60, 8, 10, runs=400),
}


def write_vhdr(path, size, seed):
    channels = "".join(f"Ch{n}={name},,1,uV\n" for n, name in enumerate(size.labels, 1))
    path.write_text(
        f"Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\n"
        f"DataFile={path.stem}.eeg\nMarkerFile={path.stem}.vmrk\nDataFormat=BINARY\n"
        f"DataOrientation=MULTIPLEXED\nNumberOfChannels={size.channels}\nSamplingInterval=1000\n"
        f"[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n{channels}"
    )
    marks = (f"Mk{n + 1}=Stimulus,S  {n % 3 + 1},{at},1,0\n" for n, at in enumerate(size.samples))
    path.with_suffix(".vmrk").write_text(
        f"Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n{''.join(marks)}"
    )
    with path.with_suffix(".eeg").open("wb") as file:
        file.writelines([size.second(seed).tobytes()] * size.seconds)


def write_edf(path, size, seed):
    """BDF has its events in a Status channel, and EDF in annotations."""
    width = 3 if path.suffix == ".bdf" else 2
    labels, top = (
        [*size.labels, "Status" if width == 3 else "EDF Annotations"],
        2 ** (8 * width - 1),
    )
    fixed = [(8, "\xffBIOSEMI" if width == 3 else 0), (160, ""), (16, "01.01.2000.00.00")]
    fixed += [(8, 256 * (len(labels) + 1)), (44, "24BIT" if width == 3 else "EDF+C")]
    fixed += [(8, size.seconds), (8, 1), (4, len(labels))]
    alike = [(80, ""), (8, "uV"), *[(8, -top), (8, top - 1)] * 2, (80, "")]
    cells = [*fixed, *((16, name) for name in labels), *(cell for cell in alike for _ in labels)]
    cells += [
        *[(8, SFREQ)] * size.channels,
        (8, SFREQ if width == 3 else 100),
        (32 * len(labels), ""),
    ]

    def packed(values):
        return np.ascontiguousarray(values, "<i4").view("u1").reshape(-1, 4)[:, :width].tobytes()

    signal, samples = packed(size.second(seed).T), size.samples
    with path.open("wb") as file:
        file.write("".join(str(cell).ljust(length) for length, cell in cells).encode("latin1"))
        for second in range(size.seconds):
            now = np.arange(*np.searchsorted(samples, [second * SFREQ, (second + 1) * SFREQ]))
            status = np.zeros(SFREQ)
            status[samples[now] % SFREQ] = now % 3 + 1
            said = "".join(f"+{samples[n] / SFREQ}\x14{n % 3 + 1}\x14\0" for n in now)
            notes = f"+{second}\x14\x14\0{said}".encode().ljust(200, b"\0")
            file.write(signal + (packed(status) if width == 3 else notes))


def write_xdf(path, size, seed):
    def chunk(tag, stream, content):
        return struct.pack("<BIHI", 4, len(content) + 6, tag, stream) + content

    def header(stream, kind, labels, rate, form):
        channels = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        text = (
            f"<info><name>{kind}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
            f"<channel_count>{len(labels)}</channel_count><channel_format>{form}</channel_format>"
            f"<desc><channels>{channels}</channels></desc></info>"
        )
        return chunk(2, stream, text.encode())

    rows = np.zeros(SFREQ, [("width", "u1"), ("stamp", "<f8"), ("values", "<f4", size.channels)])
    rows["width"], rows["values"], rng = 8, size.second(seed), np.random.default_rng(seed)
    with path.open("wb") as file:
        file.write(b"XDF:" + header(1, "EEG", size.labels, SFREQ, "float32"))
        file.write(header(2, "Markers", ["code"], 0, "int32"))
        for second in range(size.seconds):
            jitter = np.repeat(rng.normal(0, 0.0005, SFREQ // 10), 10)
            rows["stamp"] = (second + np.arange(SFREQ) / SFREQ) * (1 + 2e-5) + jitter
            file.write(chunk(3, 1, struct.pack("<BI", 4, SFREQ) + rows.tobytes()))
            for stream in (1, 2) * (second % 5 == 0):
                file.write(chunk(4, stream, struct.pack("<dd", second, rng.normal(0, 1e-5))))
        for n, at in enumerate(size.samples):
            file.write(chunk(3, 2, struct.pack("<BBBdi", 1, 1, 8, at / SFREQ, n % 3 + 1)))
        file.write(chunk(6, 1, b"<info/>") + chunk(6, 2, b"<info/>"))


def write_table(folder, size):
    import pandas as pd

    rng, count = np.random.default_rng(0), size.runs * size.trials
    sides = {name: rng.choice(["left", "right"], count) for name in ("good_side", "choice")}
    flags = {name: rng.integers(0, 2, count) for name in ("reward", "masked")}
    participant, trial = np.divmod(np.arange(count), size.trials)
    table = pd.DataFrame({"participant": participant + 1, "block": 1, "trial": trial + 1})
    table.assign(**sides, **flags, response_time=rng.random(count)).to_csv(
        folder / "trials.csv", index=False
    )
    return ["import", folder / "trials.csv", "--out", folder / "bids"]


def write_recordings(suffix, write, folder, size):
    paths = [folder / f"sub-{n + 1}{suffix}" for n in range(size.runs)]
    for seed, path in enumerate(paths):
        write(path, size, seed)
    (folder / "codes.toml").write_text(MAPPING)
    return [*write_table(folder, size), *paths, "--mapping", folder / "codes.toml"]


def write_journals(folder, size):
    from support.journals import write_journal

    for n in range(size.runs):
        times, stamping = size.samples / SFREQ, {"ppm": 20, "chunk": 10}
        write_journal(
            folder / "bids", size.seconds, size.channels, times, stamping, participant=str(n + 1)
        )
    return ["recover", folder / "bids"]


WRITERS = {"vhdr": write_vhdr, "bdf": write_edf, "edf": write_edf, "xdf": write_xdf}
KINDS = {kind: partial(write_recordings, f".{kind}", write) for kind, write in WRITERS.items()}
KINDS |= {"table": write_table, "recover": write_journals}


def measure(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of one Python process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main(chosen):
    for kind in [kind for kind in KINDS if kind in chosen] or KINDS:
        for name in [name for name in SIZES if name in chosen] or SIZES:
            if kind == "table" and name in ("long", "wide"):
                continue
            # A child's peak memory is at least its parent's, so the inputs are made elsewhere.
            with TemporaryDirectory() as scratch:
                with ProcessPoolExecutor(1) as pool:
                    arguments = pool.submit(KINDS[kind], Path(scratch), SIZES[name]).result()
                cpu_s, gigabytes = measure("-m", "heartlock", *arguments)
            print(f"{kind} {name}: {cpu_s:.1f} s, {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
