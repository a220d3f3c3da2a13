"""A run's BrainVision files and their sidecars.

mne-bids and pybv hold a whole recording in memory. So they are given its first instant, from which
they write the header, the channels and the sidecar, and the samples are streamed in afterwards.
"""

import os
import warnings
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pybv
from mne_bids import BIDSPath, write_raw_bids

from heartlock.online.dataset.files import read_json, read_tsv, write_json, write_tsv, write_whole
from heartlock.online.dataset.signal import Signal
from heartlock.online.rig.channels import VOLTAGES


def write_brainvision(path: BIDSPath, signal: Signal) -> int:
    """Write ``signal`` into an empty dataset, and return the number of samples."""
    scratch = Path(path.root) / "first-instant"
    with warnings.catch_warnings():
        # These are about the stand-in: its length, its lack of events, its channels' units.
        warnings.simplefilter("ignore")
        pybv.write_brainvision(
            data=np.zeros((len(signal.names), 2)),
            sfreq=signal.sfreq,
            ch_names=list(signal.names),
            fname_base="signal",
            folder_out=scratch,
            resolution=1,
            unit=list(signal.units) or ["µV" if k in VOLTAGES else "n/a" for k in signal.types],
            fmt="binary_float32",
        )
        raw = mne.io.read_raw_brainvision(scratch / "signal.vhdr", eog=(), verbose="error")
        # mne-bids refuses a recording with no EEG, such as an ECG alone.
        types = signal.types if "eeg" in signal.types else ("eeg", *signal.types[1:])
        raw.set_channel_types(dict(zip(signal.names, types, strict=True)), verbose="error")
        raw.info["bads"] = list(signal.bads)
        raw.info["line_freq"] = signal.line_hz
        written = write_raw_bids(raw, path, readme=False, verbose="error")
    _correct_channels(written, signal)
    # mne-bids leaves the header in the system's cache, where a power cut would empty it.
    write_whole(written.fpath, written.fpath.read_bytes())
    samples = 0
    with written.fpath.with_suffix(".eeg").open("wb") as file:
        for block in signal.blocks():
            file.write(np.ascontiguousarray(block, dtype="<f4").data)
            samples += len(block)
        file.flush()
        os.fsync(file.fileno())
    return samples


def _correct_channels(path: BIDSPath, signal: Signal) -> None:
    """Put back the units that MNE does not know, and the type of a channel that posed as EEG."""
    tsv = path.copy().update(suffix="channels", extension=".tsv").fpath
    table = read_tsv(tsv, dtype=str, encoding="utf-8-sig")
    if signal.units:
        table["units"] = signal.units
    if "eeg" not in signal.types:
        kind = "TRIG" if signal.types[0] == "stim" else signal.types[0].upper()
        table.loc[0, ["type", "description"]] = kind, None
        json = path.copy().update(extension=".json").fpath
        sidecar = read_json(json) | {"EEGChannelCount": 0}
        counter = f"{'Trigger' if kind == 'TRIG' else kind}ChannelCount"
        write_json(json, sidecar | {counter: sidecar.get(counter, 0) + 1})
    write_tsv(tsv, table)


def append_markers(vmrk: Path, events: pd.DataFrame, sfreq: float, samples: int) -> None:
    """Repeat the events in the marker file, for programs that do not read BIDS."""
    inside = events[events["sample"].between(0, samples - 1)]
    lines = [vmrk.read_text(encoding="utf-8")]
    for number, event in enumerate(inside.itertuples(), lines[0].count("\nMk") + 1):
        kind, length = f"Stimulus,S{event.value:3.0f}", 1
        if event.trial_type.startswith("BAD"):
            kind, length = "Bad Interval,UserDefined", max(1, round(event.duration * sfreq))
        lines.append(f"Mk{number}={kind},{event.sample + 1:.0f},{length},0\n")
    write_whole(vmrk, "".join(lines))
