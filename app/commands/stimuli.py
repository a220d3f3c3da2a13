"""``heartlock stimuli``."""

from pathlib import Path
from typing import Annotated

import typer

from heartlock.errors import HeartlockError


def command(
    faces: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of 10 faces to bring in.")
    ] = None,
    houses: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of 10 houses to bring in.")
    ] = None,
    coins: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="LOW HIGH", help="Two files: the 1 cent coin, then the 50 cent."),
    ] = None,
    zoom: Annotated[
        float, typer.Option(min=1, max=10, help="Enlarge the faces or houses about their middle.")
    ] = 1,
    oval: Annotated[
        bool, typer.Option("--oval", help="Show the faces or houses through an oval.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace pictures that were brought in before.")
    ] = False,
) -> None:
    """Write a contact sheet of the study's pictures, or bring in your own and match them."""
    from heartlock.progress import working
    from heartlock.stimuli import library, sheet
    from heartlock.stimuli.importing import bring_in, pictures_in
    from heartlock.study import find_study, settings_near

    sources = dict(zip(library.COINS, coins, strict=True)) if coins else {}
    for folder, names in ((faces, library.FACES), (houses, library.HOUSES)):
        if folder:
            sources |= pictures_in(folder, names)
    if (zoom != 1 or oval) and not (faces or houses):
        raise HeartlockError("--zoom and --oval act on what --faces or --houses brings in.")
    study = find_study() if sources else settings_near(Path())
    settings = study.settings.stimuli
    if sources:
        bring_in(sources, settings, study.folder, zoom=zoom, oval=oval, replace=replace)
        for name, source in sources.items():
            typer.echo(f"{name}: {source}")
        typer.echo("This study now uses these pictures.\n")
    pictures = library.load_pictures(settings, study.folder)
    with working("Measuring the pictures"):
        lights = sheet.measure_all(pictures, settings.gamma)
    path = study.folder / "contact-sheet.png"
    sheet.write_sheet(path, pictures, lights)
    typer.echo("\n".join([*sheet.summary(lights), f"\nLook at {path}"]))
