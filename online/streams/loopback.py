"""Keeping LSL on this machine. By default it finds streams by multicast and broadcast."""

import atexit
import os
import tempfile
import uuid
from pathlib import Path

CONFINED = "HEARTLOCK_LOOPBACK"
HERE = "{127.0.0.1}"
# With no multicast, only outlets on this many ports are found. Every search takes a few of them
# too, so each session has ports of its own.
PORTS = 100


def confine_to_loopback() -> None:
    """Make this process and its children talk to 127.0.0.1 only, in an LSL session of their own.

    liblsl reads its configuration once, so this must come before the first LSL call. A process
    whose parent is confined stays in the parent's session.
    """
    inherited = os.environ.get(CONFINED)
    if inherited and inherited == os.environ.get("LSLAPICFG") and Path(inherited).is_file():
        return
    session = uuid.uuid4()
    sections = {
        "lab": {"SessionID": f"heartlock-{session.hex}", "KnownPeers": HERE},
        "log": {"level": "-3"},
        "multicast": {
            "Interfaces": HERE,
            "ListenAddress": "127.0.0.1",
            "MachineAddresses": HERE,
            "ResolveScope": "machine",
        },
        "ports": {
            "IPv6": "disable",
            "BasePort": str(17000 + session.int % 150 * PORTS),
            "PortRange": str(PORTS),
        },
    }
    with tempfile.NamedTemporaryFile("w", prefix="lsl-", suffix=".cfg", delete=False) as file:
        for section, keys in sections.items():
            file.write(f"[{section}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items()))
    atexit.register(Path(file.name).unlink, missing_ok=True)
    os.environ["LSLAPICFG"] = os.environ[CONFINED] = file.name
