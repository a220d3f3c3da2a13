"""Trial tables of a lab's own task, and the order of any table's rows."""

import csv
from pathlib import Path

import pandas as pd

from heartlock.errors import HeartlockError
from heartlock.online.dataset.importing.labels import label_in

_ORDER = ["run", "block", "trial"]


def read_own_table(path: Path, participant: str | None) -> pd.DataFrame:
    """A header and a row for each trial. Nothing is known of its columns, so cells stay text."""
    try:
        table = pd.read_csv(
            path,
            sep=None,
            engine="python",
            encoding="utf-8-sig",
            dtype=str,
            keep_default_na=False,
            na_values=["", "n/a"],
            index_col=False,
        )
    except (ValueError, csv.Error) as error:
        raise HeartlockError(f"{path} cannot be read as a UTF-8 table: {error}") from None
    special = ("participant", "choice", "recorded", *_ORDER)
    table = table.rename(
        columns={n: n.strip().lower() for n in table if n.strip().lower() in special}
    )
    table = table.dropna(how="all")
    if "participant" not in table:
        table["participant"] = participant or label_in(path, "sub")
    if table.empty or table["participant"].isna().any():
        raise HeartlockError(
            f"{path} needs trials, and for each a participant: in a column, or by --participant."
        )
    return table


def check_order(trials: pd.DataFrame) -> None:
    """Rows are matched to markers in turn, so a table sorted by something else misleads."""
    numbers = trials.filter(_ORDER).apply(pd.to_numeric, errors="coerce").dropna(axis="columns")
    if "trial" not in numbers:
        return
    sessions = trials["session"].to_numpy() if "session" in trials else [0] * len(trials)
    for _, rows in numbers.groupby(pd.Index(sessions), dropna=False):
        keys = pd.MultiIndex.from_frame(rows)
        counted_through = rows["trial"].is_monotonic_increasing and rows["trial"].is_unique
        if not (keys.is_monotonic_increasing or counted_through):
            raise HeartlockError(
                f"The trial table is not in the order of its {' and '.join(numbers)} numbers. "
                "Sort it, or renumber it, so that both follow the order of play."
            )
