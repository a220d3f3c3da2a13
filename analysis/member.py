"""One participant's way through the pipeline: their jobs, and whether they join the group."""

from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from heartlock.analysis.cache import Cache, Job
from heartlock.analysis.choices import Choices, CleaningChoices, read_choices
from heartlock.analysis.cohorts import Visit
from heartlock.analysis.corrections import corrections_file
from heartlock.analysis.eeg.cleaned import Cleaned
from heartlock.analysis.plan import Plan
from heartlock.analysis.report.quality import summary
from heartlock.analysis.report.session import departures_of
from heartlock.analysis.steps.cleaning import clean_visit
from heartlock.analysis.steps.events import read_events
from heartlock.analysis.steps.evoked import average_responses
from heartlock.analysis.steps.heart import tag_outcomes
from heartlock.analysis.steps.heartbeat import evidence_without_eeg, heartbeat_evidence
from heartlock.analysis.steps.joining import join
from heartlock.analysis.steps.learning import MODELLED_TASKS, checked_trials
from heartlock.analysis.steps.participant_page import write_participant_page
from heartlock.errors import HeartlockError

T = TypeVar("T")
EVERYTHING, EEG = "everything", "EEG"


class Member:
    """A participant in a cohort. ``failures`` is shared with whatever runs the jobs."""

    def __init__(
        self, visit: Visit, plan: Plan, cache: Cache, out: Path, failures: dict[str, str]
    ) -> None:
        self.visit, self._plan, self._cache, self._failures = visit, plan, cache, failures
        self._out, self._seed = out, visit.seed(plan.seed)
        self.page = visit.folder(out) / f"{visit.stem}_report.html"
        self.file = visit.folder(out) / "eeg" / f"{visit.stem}_desc-clean_eeg.fif"
        self._unreadable = None
        try:
            self.choices = read_choices(visit.choices_file)
        except HeartlockError as error:
            # The file may say to exclude them, so they stay out until it is mended.
            self.choices, self._unreadable = Choices(), str(error)

        self.events = self._job("events", read_events, visit)
        self.trials = self._job("trials", checked_trials, self.events, visit.task)
        corrections = [corrections_file(run, visit.decisions) for run in visit.runs]
        self.heart = self._job(
            "beats", tag_outcomes, visit, self.events, plan.cardiac, watch=corrections
        )
        self.cleaning = self._job(
            "cleaning",
            clean_visit,
            *(visit, self.heart, plan.eeg.cleaning, self.choices.cleaning, self._seed, self.file),
            outputs=[self.file.with_name(f"{self.file.stem}*")],
        )
        self.use(pd.DataFrame())

    def use(self, regressors: pd.DataFrame) -> None:
        """Make the jobs that need the learning model's regressors."""
        self._regressors = regressors
        inputs = (self.events, self.heart, regressors, self.cleaning, self.file)
        self.responses = self._job("responses", average_responses, *inputs, self._plan.eeg)
        settings = (self._plan.heartbeat, self._seed)
        if self.visit.has_scalp:
            self.heartbeat = self._job("heartbeat", heartbeat_evidence, *inputs, *settings)
        else:
            without = (self.visit, self.events, self.heart, regressors, self._plan.eeg.cleaning)
            self.heartbeat = self._job("heartbeat", evidence_without_eeg, *without, *settings)

    def behaviour_jobs(self) -> list[Job[Any]]:
        return [self.events, self.trials] if self.visit.task in MODELLED_TASKS else [self.events]

    def signal_jobs(self) -> list[Job[Any]]:
        return [self.heart, self.cleaning] if self.visit.has_scalp else [self.heart]

    def eeg_jobs(self) -> list[Job[Any]]:
        if not self.visit.has_scalp:
            return [self.heartbeat] if self._has(self.heart) else []
        return [self.responses, self.heartbeat] if self._has(self.cleaning) else []

    def page_jobs(self, group_page: Path) -> list[Job[Any]]:
        visit = self.visit
        depth = len(self.page.relative_to(self._out).parts) - 1
        job = self._job(
            "report",
            write_participant_page,
            self.events,
            self.done(self.heart),
            self._regressors,
            self.done(self.cleaning),
            self.done(self.responses),
            self._plan.cardiac,
            departures_of(self.events.result(), self._plan) if self._has(self.events) else [],
            [*(f"Left out of {what}: {why}" for what, why in self.exclusions()), *self.warnings()],
            f"Participant {visit.participant}, {visit.title}",
            visit.choices_file.relative_to(visit.runs[0].root).as_posix(),
            {"The group": "../" * depth + group_page.name},
            self.page,
            outputs=page_files(self.page),
        )
        if not self._has(self.events):
            job.forget()
        return [job] if self._has(self.events) else []

    def done(self, job: Job[T]) -> Job[T] | None:
        """The job, if it has a current result."""
        return job if self._has(job) else None

    @property
    def in_group(self) -> bool:
        return self._has(self.events) and not (self.choices.exclude or self._unreadable)

    @property
    def in_eeg_group(self) -> bool:
        left_out = {what for what, _ in self.exclusions()}
        return self._has(self.responses) and not left_out & {EVERYTHING, EEG}

    def faults(self) -> list[tuple[str, str]]:
        """What failed, as the analyses that it costs and its cause."""
        jobs: tuple[tuple[str, Job[Any]], ...] = (
            (EVERYTHING, self.events),
            ("the learning models", self.trials),
            ("cardiac phase", self.heart),
            (EEG, self.cleaning),
            (EEG, self.responses),
            ("heartbeat effects", self.heartbeat),
        )
        found = [
            (what, self._failures[job.name]) for what, job in jobs if job.name in self._failures
        ]
        if self._unreadable:
            found.insert(0, (EVERYTHING, self._unreadable))
        return found[:1] if found and found[0][0] == EVERYTHING else found

    def exclusions(self) -> list[tuple[str, str]]:
        """The analyses that they are left out of, each with the reason."""
        if self.choices.exclude:
            return [(EVERYTHING, self.choices.exclude)]
        found, limits = self.faults(), self._plan.eeg
        if self.choices.exclude_eeg:
            found.append((EEG, self.choices.exclude_eeg))
        elif self._has(self.responses) and not self.choices.include_eeg:
            bad = self.cleaning.result().bad_channel_share
            if bad > limits.max_bad_channels:
                found.append((EEG, f"{bad:.0%} of the channels are bad."))
            if (lost := self._outcomes_rejected()) > limits.max_rejected:
                found.append((EEG, f"{lost:.0%} of the outcomes are lost to artefacts."))
        return found

    def warnings(self) -> list[str]:
        return list(self.cleaning.result().removal.warnings) if self._has(self.cleaning) else []

    def row(self) -> dict[str, Any]:
        """Their row in the table of participants."""
        row: dict[str, Any] = {"participant": self.visit.participant}
        if self._has(self.events):
            row = summary(
                self.events.result(), self.heart.result() if self._has(self.heart) else None
            )
        row |= {"in_group": self.in_group, "in_eeg_group": self.in_eeg_group}
        row |= {"has_eeg": self.visit.has_scalp, "seed": self._seed}
        if self._has(self.responses):
            cleaning = self.cleaning.result()
            row |= {
                "sfreq": cleaning.sfreq,
                "reference": cleaning.reference,
                "has_positions": cleaning.positions is not None,
                "bad_channels": len(cleaning.bad_channels),
                "components": len(cleaning.removal.components),
                "components_removed": sum(cleaning.removal.components.get("removed", [])),
                "ecg_regressed": cleaning.removal.regressed,
                "overruled": self.choices.cleaning != CleaningChoices(),
                "outcomes_rejected": self._outcomes_rejected(),
                "regressed_trials": bool(self.responses.result().inflation),
            }
        return row

    def cleaned(self) -> Cleaned:
        """Their cleaned recording, once its jobs have run."""
        if not self.visit.has_scalp:
            raise HeartlockError(f"{self.visit.stem} has no EEG.")
        if self._unreadable or not self._has(self.cleaning):
            raise HeartlockError(f"{self.visit.stem}: {self.faults()[-1][1]}")
        results = (self.events.result(), self.heart.result())
        return join(*results, self._regressors, self.cleaning.result(), self.file)

    def _outcomes_rejected(self) -> float:
        kept, total = self.responses.result().epochs.get("outcome", (0, 0))
        return 1 - kept / total if total else float("nan")

    def _has(self, job: Job[Any]) -> bool:
        needs = (need for need in job.arguments if isinstance(need, Job))
        return job.is_done and all(need.is_done for need in needs)

    def _job(self, name: str, step: Any, *arguments: Any, **options: Any) -> Job[Any]:
        return self._cache.job(f"{self.visit.stem}_{name}", step, *arguments, **options)


def page_files(page: Path) -> list[Path]:
    """Patterns for a report and all the files that go with it."""
    own = page.name.replace("report.html", "*")
    return [page.with_name(own), page.parent / "figures" / own, page.parent / "tables" / own]
