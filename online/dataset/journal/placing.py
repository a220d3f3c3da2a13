"""A journal's events, each at its sample."""

import numpy as np
import pandas as pd

from heartlock.online.cardiac import phase
from heartlock.online.clock.offsets import to_local
from heartlock.online.dataset.events import CLOCK_JUMP, GAP, OWN_EVENTS, event_types, events_table
from heartlock.online.dataset.journal.format import OF_MARKERS
from heartlock.online.dataset.journal.reader import Journal
from heartlock.online.dataset.journal.timeline import Timeline
from heartlock.online.dataset.markers import NO_ECG, NOT_TAGGED, OUTCOME, Marker
from heartlock.online.rig.calibration import Lags

# Marked as bad on either side of a jump of the stamps.
AROUND_JUMP_S = 0.5


def true_events(journal: Journal, lags: Lags) -> pd.DataFrame:
    """The task's events and the remarks, with ``time`` true and on the recorder's clock."""
    declaration = journal.opening.header.task
    markers = journal.ordered_markers()
    types = event_types(declaration)
    local = to_local(
        np.array([marker.time for marker in markers]), journal.streams.measured(OF_MARKERS)
    )
    placed = [
        marker.model_copy(update={"time": lags.true_time(time, visual)})
        for marker, time in zip(markers, local.tolist(), strict=True)
        for visual in [
            marker.kind == "event" and marker.name in types and types[marker.name].visual
        ]
    ]
    placed += [
        Marker(kind="event", name=remark.name, time=remark.time, values={"text": remark.text})
        for remark in journal.remarks
    ]
    events = events_table(placed, declaration)
    events["marker"] = events["marker"].where(events["marker"] >= 0)
    tags = [
        journal.tags.get(number) if kind == OUTCOME else None
        for number, kind in zip(events["marker"], events["trial_type"], strict=True)
    ]
    events["cardiac_phase"] = [tag.phase if tag else None for tag in tags]
    events["time_since_r"] = np.array([tag and tag.time_since_r for tag in tags], float).round(4)
    events["cardiac_reason"] = [tag and tag.reason for tag in tags]
    events = events.astype({"cardiac_phase": object, "cardiac_reason": object, "time": float})
    untagged = (events["trial_type"] == OUTCOME) & events["cardiac_phase"].isna()
    events.loc[untagged, "cardiac_reason"] = NOT_TAGGED if journal.streams.opened else NO_ECG
    return events


def untag_across_gaps(events: pd.DataFrame, heart: Timeline, lag_s: float) -> None:
    """Withdraw a live tag if the final fit shows a break between its R-peak and its outcome."""
    tagged = events[events["time_since_r"].notna()]
    at = tagged["time"].to_numpy() + lag_s
    clock = heart.clock
    now, then = (
        clock.segments_at(clock.positions(times))
        for times in (at, at - tagged["time_since_r"].to_numpy())
    )
    broken = tagged.index[(now != then) | (now < 0)]
    events.loc[broken, ["cardiac_phase", "time_since_r", "cardiac_reason"]] = [
        None,
        np.nan,
        phase.GAP,
    ]


def on_grid(events: pd.DataFrame, eeg: Timeline, lag_s: float) -> pd.DataFrame:
    """``events`` with their onsets, and a row for each stretch that cannot be trusted."""
    clock = eeg.clock
    positions = clock.positions(events["time"].to_numpy() + lag_s)
    segment = clock.segments_at(positions)
    # An event with no sample takes the last entry.
    uncertainty = np.array([*(s.uncertainty_s for s in clock.segments), np.nan])
    flags = np.array([*("jump" if s.jump_s else None for s in clock.segments), "gap"])
    placed = events.assign(
        onset=positions / clock.sfreq,
        onset_uncertainty=uncertainty[segment].round(6),
        clock_flag=flags[segment],
    )
    return pd.concat([placed, *(bad_row(*span) for span in _bad_spans(eeg))])


def bad_row(name: str, onset_s: float, duration_s: float) -> pd.DataFrame:
    row = {"onset": onset_s, "duration": duration_s, "trial_type": name}
    return pd.DataFrame([row | {"value": OWN_EVENTS[name].code}])


def _bad_spans(eeg: Timeline) -> list[tuple[str, float, float]]:
    sfreq, spans = eeg.clock.sfreq, []
    for segment, start in zip(eeg.clock.segments[1:], eeg.clock.grid_starts[1:], strict=True):
        before, after = segment.start - segment.unsure[0], segment.unsure[1] - segment.start
        if segment.lost:
            spans.append((GAP, start - segment.lost, start))
        else:
            before, after = (max(side, round(AROUND_JUMP_S * sfreq)) for side in (before, after))
        if before or after:
            spans.append((CLOCK_JUMP, start - segment.lost - before, start + after))
    clipped = [(name, max(0, first), min(eeg.length, stop)) for name, first, stop in spans]
    return [(name, first / sfreq, (stop - first) / sfreq) for name, first, stop in clipped]
