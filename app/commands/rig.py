"""``heartlock rig``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from heartlock.commands._shared import Simulate, need_lab


def command(
    out: Annotated[str, typer.Option(metavar="FILE", help="In the study's folder.")] = "rig.toml",
    simulate: Simulate = False,
) -> None:
    """Look at the live streams, find the ECG, and draft the amplifier's profile."""
    need_lab(loopback=simulate)
    from heartlock.session.drafting import draft_profile
    from heartlock.session.equipment import simulated_rig
    from heartlock.study import find_study

    study = find_study()
    with simulated_rig(study) if simulate else nullcontext():
        draft_profile(study, study.folder / out, typer.echo)
    name = Path(out).as_posix()
    typer.echo(f'Wrote {name}. Read it through, then set profile = "{name}" under [rig].')
