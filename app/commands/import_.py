"""``heartlock import``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

from heartlock.errors import HeartlockError

if TYPE_CHECKING:
    import pandas as pd


def command(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Recordings, trial tables, or recordings with their table."
        ),
    ],
    participant: Annotated[
        str | None,
        Option(metavar="ID", help="[default: sub-ID in the file's name, or the next free number]"),
    ] = None,
    task: Annotated[
        str | None,
        Option(metavar="NAME", help="[default: what the table or task-NAME in the name shows]"),
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE", help="What your event codes and channels mean (TOML).")
    ] = None,
    ecg: Annotated[
        list[str] | None,
        Option(metavar="CHANNEL", help="The ECG channel. Give it twice for a pair to subtract."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="BIDS", help="The dataset. [default: this study's]")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show channels, codes and trials, and write nothing.")
    ] = False,
) -> None:
    """Bring XDF, BrainVision, BDF and EDF recordings, or trial tables, into BIDS."""
    from heartlock.online.dataset.importing.batch import import_all, sort_files
    from heartlock.online.dataset.importing.importer import Importer
    from heartlock.online.dataset.importing.mapping import read_mapping
    from heartlock.study import find_study, settings_near

    recordings, tables = sort_files(files)
    study = find_study() if out is None else settings_near(out)
    importer = Importer(
        out or study.bids(),
        read_mapping(mapping, ecg or ()),
        study.settings.dataset,
        study.settings.rehearsal,
        dry_run,
    )
    trials, task = _read_tables(tables, task, participant) if tables else (None, task)
    failed = False
    for result in import_all(importer, recordings, trials, participant, task):
        echo("Error: " * result.failed + result.summary, err=result.failed)
        for note in result.notes:
            echo(f"  {note}")
        failed |= result.failed
    if dry_run:
        echo("Nothing was written.")
    if failed:
        raise Exit(1)


def _read_tables(
    paths: list[Path], task: str | None, participant: str | None
) -> tuple["pd.DataFrame", str]:
    import pandas as pd

    from heartlock.analysis.behaviour.tables import read_trials
    from heartlock.online.dataset.importing.tables import read_own_table

    known, faults = ("coins", "weather"), []
    if task is not None and task.lower() not in known:
        return pd.concat([read_own_table(path, participant) for path in paths]), task
    for name in known if task is None else (task.lower(),):
        try:
            return pd.concat([read_trials(path, name) for path in paths]), name
        except HeartlockError as error:
            faults.append(str(error))
    # The task whose columns are all there has the fault that matters.
    telling = [fault for fault in faults if "has no column" not in fault]
    advice = ["For a task of your own, give its name with --task."] * (task is None)
    raise HeartlockError("\n".join(telling[:1] or faults + advice))
