import time

import numpy as np
import pytest

from heartlock.errors import HeartlockError
from heartlock.simulation.display import SimulatedDisplay
from support.playing import make_task, run


def test_flips_on_a_real_clock_wait_for_the_refresh_grid():
    display = SimulatedDisplay(120, clock=time.perf_counter)
    flips = []
    for _ in range(10):
        flips.append(display.flip(()))
        assert time.perf_counter() >= flips[-1]
    frames = np.diff(flips) * 120
    assert frames == pytest.approx(frames.round(), abs=1e-4) and frames.min() > 0.99


def test_work_that_outlasts_a_frame_drops_it():
    display = SimulatedDisplay()
    first = display.flip(())
    display.spend(0.02)
    assert display.flip(()) - first == pytest.approx(2 / 60) and display.dropped == 1


def test_a_key_wakes_a_long_wait_at_the_next_refresh():
    display = SimulatedDisplay()
    display.press("left", 0.505)
    assert display.linger(600) == pytest.approx(31 / 60) and display.presses() == [("left", 0.505)]


def test_a_session_with_nobody_to_turn_the_page_does_not_hang():
    with pytest.raises(HeartlockError, match="waited a day"):
        run(make_task("coins"), None)
