"""Bringing a lab's own pictures into a study."""

import re
from collections.abc import Mapping
from pathlib import Path

from heartlock.errors import HeartlockError
from heartlock.progress import progress
from heartlock.stimuli.library import FOLDER, from_file, own_file
from heartlock.stimuli.photos import SUFFIXES
from heartlock.stimuli.settings import StimuliSettings


def pictures_in(folder: Path, names: tuple[str, ...]) -> dict[str, Path]:
    """Give each name a file of the folder, in the order that a file browser lists them."""
    if not folder.is_dir():
        raise HeartlockError(
            f"{folder} is not a folder. Name one with {len(names)} pictures in it."
        )
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    ]
    if len(files) != len(names):
        raise HeartlockError(
            f"{folder} holds {len(files)} pictures, and the task needs exactly {len(names)}. "
            f"These kinds of file count: {' '.join(SUFFIXES)}."
        )
    files.sort(key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.lower()), file))
    return dict(zip(names, files, strict=True))


def bring_in(
    sources: Mapping[str, Path],
    settings: StimuliSettings,
    study_folder: Path,
    *,
    zoom: float = 1,
    oval: bool = False,
    replace: bool = False,
) -> None:
    """Size, match and store each named file. If any of them cannot be used, none is stored."""
    for name, source in sources.items():
        if source.resolve().parent == (study_folder / FOLDER).resolve():
            raise HeartlockError(
                f"{source} is in the folder that the matched pictures are written to. "
                "Move your originals to another, so that none is overwritten."
            )
        if own_file(study_folder, name).exists() and not replace:
            raise HeartlockError(
                f"This study has its own {name} already. Add --replace to change it; "
                "recorded sessions keep the pictures that they showed."
            )
    pictures = [
        from_file(name, source, settings, zoom, oval)
        for name, source in progress(sources.items(), "Matching pictures")
    ]
    seen: dict[bytes, Path] = {}
    for picture in pictures:
        source = sources[picture.name]
        if picture.png in seen:
            raise HeartlockError(f"{seen[picture.png]} and {source} are the same picture.")
        seen[picture.png] = source
    try:
        (study_folder / FOLDER).mkdir(exist_ok=True)
        for picture in pictures:
            own_file(study_folder, picture.name).write_bytes(picture.png)
    except OSError as error:
        raise HeartlockError(f"The pictures cannot be stored: {error}") from None
