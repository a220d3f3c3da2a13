"""Tables as BIDS-style TSV files."""

from pathlib import Path

import pandas as pd

# What a spreadsheet would run as a formula. A signed number, or a dash alone, is left as it is.
FORMULA = r"^(?=\s*(?:[=@]|[+-](?!\d*\.?\d*(?:[eE][+-]?\d+)?$)))"


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write ``table`` with ``n/a`` for what is missing, and with text that stays text."""
    safe = with_index(table).rename(columns=str)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype("string").str.replace(FORMULA, "'", regex=True)
    safe.columns = safe.columns.astype("string").str.replace(FORMULA, "'", regex=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    safe.to_csv(path, sep="\t", index=False, na_rep="n/a", encoding="utf-8", lineterminator="\n")


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes columns; a bare row count is dropped."""
    return table.reset_index(drop=not any(table.index.names))


def numbers(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as floats; NaN where it is missing or is no number."""
    values = table[column] if column in table else pd.Series(float("nan"), table.index)
    return pd.to_numeric(values, errors="coerce").astype(float)
