"""Reading a trial table from a text file or from BIDS."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from heartlock.analysis.behaviour.models.definition import Task
from heartlock.analysis.behaviour.tables.checking import (
    COLUMNS,
    GROUPED,
    MOST_ROWS,
    check_size,
    check_task,
    check_trials,
    column_name,
    number,
    read_cells,
    required,
)
from heartlock.errors import HeartlockError
from heartlock.online.dataset.reading import find_runs, trial_table

SEPARATORS = ",;\t| "
HEADER_WITHIN = 50
MOST_BYTES = 300_000_000


def read_trials(source: Path | str, task: str, session: str | None = None) -> pd.DataFrame:
    """Read and check a task's trials.

    Parameters
    ----------
    source
        A BIDS dataset, a study folder that holds one, or a UTF-8 table of any common separator.
    task
        ``"weather"`` or ``"coins"``.
    session
        Only this session.

    Returns
    -------
    pandas.DataFrame
        A row per trial, in the source's order, with all its columns.
    """
    path, known = Path(source), check_task(task)
    trials = (
        _from_bids(_root(path), known) if path.is_dir() else _checked(_cells(path), known, path)
    )
    if session is None:
        return trials
    labels = read_cells(trials.get("session", pd.Series()), str)[0]
    if not (own := labels.isin([str(session), str(session).removeprefix("ses-")])).any():
        present = ", ".join(labels.dropna().unique()) or "none"
        raise HeartlockError(f"{path} has no session {session!r}. Its sessions are: {present}.")
    return trials[own].reset_index(drop=True)


def read_table(path: Path) -> pd.DataFrame:
    """A trial table of any task. It is checked only if it has the columns of one of ours."""
    cells = _cells(path)
    for task in COLUMNS:
        if set(required(task)) <= {column_name(heading, task) for heading in cells}:
            return _checked(cells, task, path)
    if cells.columns.has_duplicates:
        raise HeartlockError(f"{path} has two columns of the same name. Rename one.")
    named = cells.rename(columns=lambda heading: column_name(heading, "coins"))
    if "participant" in named:
        named["participant"] = named["participant"].str.strip()
    return _with_numbers(named, but=["participant"])


def _checked(cells: pd.DataFrame, task: Task, path: Path) -> pd.DataFrame:
    table = check_trials(cells, task, str(path), "row {}".format, _respelled)
    return _with_numbers(table, list(COLUMNS[task]))


def _respelled(participant: str) -> str:
    """An ID without what typing or a spreadsheet changes: 1, 01, 1.0 and sub-01 are alike."""
    return re.sub(r"^sub-|(?<![\d.])0+(?=\d)|^(\d+)\.0$", r"\1", participant.lower())


def _with_numbers(table: pd.DataFrame, but: list[str]) -> pd.DataFrame:
    """Columns that hold nothing but numbers become numeric."""
    for name in table.columns.difference(but):
        values, unreadable = read_cells(table[name], _plain_number)
        commas = [cell.strip() for cell in table[name].unique() if "," in cell]
        # 1,250 may be a thousand or one, unless another cell, such as 0,5, shows which.
        if unreadable.any() or (commas and all(re.match(GROUPED, cell) for cell in commas)):
            table[name] = table[name].str.strip().replace(["", "n/a"], None)
        else:
            table[name] = values.astype(int if (values % 1 == 0).all() else float)
    return table.reset_index(drop=True)


def holds_rehearsals(source: Path, task: str) -> bool:
    """Whether a dataset says that any run of this task was simulated or rehearsed."""
    runs = find_runs(_root(source), task) if source.is_dir() else []
    return any(run.read_sidecar().get("Heartlock", {}).get("rehearsal") for run in runs)


def _root(folder: Path) -> Path:
    return folder / "bids" if (folder / "bids").is_dir() else folder


def _plain_number(text: str) -> float:
    """A number, unless turning it into one would lose something, as with the code 007."""
    if re.match(r"0\d|\+|-?\d{16}", text) or abs(value := number(text)) >= 1e15:
        raise ValueError(text)
    return value


def _from_bids(root: Path, task: Task) -> pd.DataFrame:
    runs = find_runs(root, task)
    tables = [
        trials.assign(session=run.session) if run.session else trials
        for run in runs
        if len(trials := trial_table([run]))
    ]
    if not tables:
        raise HeartlockError(f"{root} holds no finished trial of the {task} task.")
    table = pd.concat(tables, ignore_index=True)
    place = "participant {participant}, run {run}, trial_index {trial_index}"
    return check_trials(table, task, str(root), lambda row: place.format_map(table.loc[row]))


def _cells(path: Path) -> pd.DataFrame:
    """The cells below the header as text, labelled by their row's number in a spreadsheet."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise HeartlockError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
        separator, above = _find_header(text)
        check_size(text.count("\n") - above - 1, MOST_ROWS, "rows", path)
        # Most cells repeat, and tuples of text cost the garbage collector nothing.
        below = islice(_records(text, separator), above, None)
        records = [tuple(map(sys.intern, record)) for record in below]
    except OSError as error:
        raise HeartlockError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise HeartlockError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise HeartlockError(f"{path} cannot be read as a table: {error}.") from None
    if not records:
        raise HeartlockError(f"{path} is empty.")
    header = [cell.strip() for cell in records[0]]
    rows = {}
    for row, record in enumerate(records[1:], start=above + 2):
        if len(record) != len(header):
            if "".join(record[len(header) :]).strip():
                raise HeartlockError(
                    f"{path}, row {row}, has {len(record)} cells under {len(header)} headings. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            record = (record + ("",) * len(header))[: len(header)]
        # Joined files repeat the header.
        if "".join(record).strip() and record != records[0]:
            rows[row] = record
    names = [name or f"column_{index}" for index, name in enumerate(header, start=1)]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype=object)
    unnamed = [name for name, heading in zip(names, header, strict=True) if not heading]
    return table.drop(columns=[name for name in unnamed if not "".join(table[name]).strip()])


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _find_header(text: str) -> tuple[str, int]:
    """The separator, and the number of rows above the one that names most of our columns."""
    text = text[:100_000]
    first = text.partition("\n")[0]
    best, found = 1, (max(SEPARATORS[:-1], key=first.count), 0)
    for separator in SEPARATORS:
        for above, record in enumerate(islice(_records(text, separator), HEADER_WITHIN)):
            named = max(
                len({column_name(cell, task) for cell in record} & set(required(task)))
                for task in COLUMNS
            )
            if named > best:
                best, found = named, (separator, above)
        # Split at spaces, a title would seem to name columns, so that is the last resort.
        if best > 1 and separator == SEPARATORS[-2]:
            break
    return found
