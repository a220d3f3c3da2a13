"""A run that ends as it should leaves nothing behind in LSL, and gives it nothing to report."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from heartlock.online.streams.loopback import CONFINED, PORTS
from support import lab

WATCHED_RUN = """
import gc, sys, threading, time
from pathlib import Path
from heartlock.online.streams.watch import Watch
from support.lab import recorded, until

watch, heard = Watch(), []
def follow():
    while True:
        heard.extend(watch.reports())
        time.sleep(0.02)
threading.Thread(target=follow, daemon=True).start()
with recorded(Path(sys.argv[1]), amplifier=False) as toy:
    toy.ready()
    until(lambda: watch._control and watch._control.have_consumers() and heard)
    toy.trials(1)
gc.collect()
time.sleep(0.3)
"""


def test_liblsl_logs_no_error(tmp_path):
    quiet = Path(os.environ[CONFINED]).read_text()
    config = tmp_path / "lsl.cfg"
    config.write_text(quiet.replace("level = -3", "level = 0"))
    environment = {
        "LSLAPICFG": config,
        CONFINED: config,
        "PYTHONPATH": Path(lab.__file__).parents[1],
    }
    done = subprocess.run(
        [sys.executable, "-c", WATCHED_RUN, tmp_path / "bids"],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    assert "Saved" in done.stdout and "INFO|" in done.stderr
    assert "ERR|" not in done.stderr


def test_a_recorder_that_has_left_holds_none_of_the_ports_that_searches_need(tmp_path):
    def held():
        first = int(Path(os.environ[CONFINED]).read_text().partition("BasePort = ")[2].split()[0])
        sockets = psutil.Process().net_connections("udp")
        return sum(first <= each.laddr.port < first + PORTS for each in sockets)

    before, recorder = held(), lab.recorder(tmp_path)
    recorder._over.add("done")
    lab.until(lambda: held() > before + 4)
    recorder.serve("done")
    # Its outlet keeps one.
    assert held() <= before + 1
