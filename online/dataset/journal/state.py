"""Which journals have become BIDS."""

from pathlib import Path

from heartlock.online.dataset.files import write_whole
from heartlock.online.dataset.journal.format import RECORDER_LOGS, in_use, run_folders
from heartlock.online.dataset.journal.reader import read_journal

BUILT = "built.txt"


def journal_size(folder: Path) -> int:
    """In bytes. A journal only grows, so this tells whether it has changed."""
    kinds = (".jsonl", ".samples", ".stamps", ".pulls")
    return sum(path.stat().st_size for path in folder.iterdir() if path.suffix in kinds)


def mark_built(folder: Path, size: int) -> None:
    write_whole(folder / BUILT, f"{size}\n")


def is_built(folder: Path) -> bool:
    path = folder / BUILT
    return path.exists() and path.read_text(encoding="utf-8").strip() == str(journal_size(folder))


def unfinished(root: Path, rebuild: bool = False) -> list[Path]:
    """The journals that nobody is writing, and whose BIDS is missing or behind."""
    return [
        folder
        for folder in run_folders(root)
        if (rebuild or not is_built(folder))
        and not (in_use(folder, "task") or in_use(folder, "recorder"))
        and not _recorded_elsewhere(folder)
    ]


def _recorded_elsewhere(folder: Path) -> bool:
    if any(folder.glob(RECORDER_LOGS)):
        return False
    journal = read_journal(folder)
    return journal is not None and journal.opening.recorded_elsewhere
