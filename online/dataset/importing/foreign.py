"""BIDS that other tools wrote, seen through a lab's mapping. No file is changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from heartlock.errors import HeartlockError
from heartlock.online.dataset.importing.channels import apply_mapping
from heartlock.online.dataset.importing.labels import trials_of
from heartlock.online.dataset.importing.mapping import Mapping
from heartlock.online.dataset.importing.privacy import anonymous
from heartlock.online.dataset.importing.tables import with_participant
from heartlock.online.dataset.importing.trials import map_events
from heartlock.online.dataset.reading import Run
from heartlock.settings import read_settings

if TYPE_CHECKING:
    import mne

_CODE_COLUMNS = ("text", "trial_type", "value")


@dataclass(frozen=True)
class MappedRun(Run):
    """A run whose events and channels read as if heartlock had recorded it."""

    mapping_file: Path
    mapping: Mapping = field(compare=False)
    together: tuple[Run, ...]
    """The participant's runs of this task, through which trials are counted."""
    trials: pd.DataFrame | None = field(compare=False, repr=False)

    @property
    def files(self) -> list[Path]:
        return [*super().files, self.mapping_file]

    @property
    def _plain(self) -> Run:
        return Run(self.root, self.path)

    def read_raw(self, positions: bool = False) -> "mne.io.BaseRaw":
        raw = self._plain.read_raw(positions)
        names, types, _ = self._channels(raw)
        changed = zip(raw.ch_names, raw.get_channel_types(), types, strict=True)
        retyped = {name: new for name, old, new in changed if new != old}
        raw.set_channel_types(retyped, on_unit_change="ignore", verbose="error")
        return raw.rename_channels(dict(zip(raw.ch_names, names, strict=True)))

    def read_sidecar(self) -> dict[str, Any]:
        sidecar = self._plain.read_sidecar()
        if self.has_eeg and self.mapping.ecg:
            lead = self._channels(self._plain.read_raw())[2]
            sidecar["Heartlock"] = sidecar.get("Heartlock", {}) | {"ecg": list(lead)}
        return sidecar

    def read_events(self) -> pd.DataFrame:
        ours = [run.read_sidecar().get("Heartlock") for run in self.together]
        # Our own runs have their trials, and a lag must not be applied twice.
        if any(facts and not facts.get("imported", {}).get("unmapped") for facts in ours):
            self._check_same_mapping()
            return self._plain.read_events()
        tables = [run.read_events() for run in self.together]
        if all(table.empty for table in tables):
            return tables[0]
        trials = None if self.trials is None else trials_of(self.trials, self.participant)
        tables, mapping = _coded(tables, self.mapping)
        return map_events(tables, mapping, trials)[self.together.index(self._plain)]

    def _channels(self, raw: "mne.io.BaseRaw") -> tuple[list[str], list[str], tuple[str, ...]]:
        # A run that was imported with this mapping has its new names already.
        used = self._imported_with()
        done = used is not None and used.rename == self.mapping.rename
        labels = raw.ch_names
        if done:
            old = {new: old for old, new in self.mapping.rename.items()}
            labels = [old.get(name, name) for name in labels]
        physio = any(file.name.endswith("_physio.tsv.gz") for file in self._plain.files)
        return apply_mapping(labels, raw.get_channel_types(), self.mapping, done and physio)

    def _imported_with(self) -> Mapping | None:
        imported = self._plain.read_sidecar().get("Heartlock", {}).get("imported")
        return Mapping.model_validate(imported["mapping"]) if imported else None

    def _check_same_mapping(self) -> None:
        used = self._imported_with()
        shaping = {"events", "trial_start", "practice_trials", "lag_s"}
        if not (used and used.events and self.mapping.events):
            return
        if used.model_dump(include=shaping) != self.mapping.model_dump(include=shaping):
            raise HeartlockError(
                f"{self.stem} was imported with another mapping of events. Analyse it with no "
                "--mapping, or import it into a new study with this one."
            )


def mapped_runs(
    runs: Sequence[Run], mapping_file: Path, trials: pd.DataFrame | None = None
) -> list[Run]:
    """``runs`` through a mapping, with any trial table. Faults show when a run is read."""
    mapping = read_settings(mapping_file, Mapping)
    if trials is not None:
        people = {run.participant for run in runs}
        only = people.pop() if len(people) == 1 else None
        trials = anonymous(with_participant(trials, "The trial table", only))[0]
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.participant, run.task), []).append(run)
    return [
        MappedRun(run.root, run.path, mapping_file, mapping, tuple(group), trials)
        for group in groups.values()
        for run in group
    ]


def _coded(tables: list[pd.DataFrame], mapping: Mapping) -> tuple[list[pd.DataFrame], Mapping]:
    """The tables with their codes in ``text``.

    One column serves for all codes: mne-bids makes up a ``value`` for each ``trial_type``, and it
    could be mistaken for a trigger of the same number.
    """
    events = pd.concat(tables)
    named = [mapping.markers] if mapping.markers in events else _CODE_COLUMNS
    columns = [name for name in named if name in events]
    matching = [name for name in columns if mapping.keys_for(events[name].dropna().astype(str))]
    column = [*matching, *columns, "trial_type"][0]
    coded = []
    for table in tables:
        table = table.reindex(columns=[*dict.fromkeys([*table, "trial_type", column])])
        coded.append(
            table.assign(
                text=table[column].dropna().astype(str),
                trial_type=table["trial_type"].fillna("n/a").astype(str),
                marker_source=column,
            )
        )
    return coded, mapping.model_copy(update={"markers": None})
