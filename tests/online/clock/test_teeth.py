"""Connectors whose chunk lasts a whole number of their timer's polls."""

import re

import numpy as np
import pytest

from heartlock.online.clock.live import LiveClock
from support.stamps import START, errors, fitted, polled, stamped, worst_error

TICK_S = 1 / 64
# A rate, a chunk and a poll. The last two take two and five chunks to make whole polls.
RIGS = [
    (512, 16, TICK_S),
    (512, 8, TICK_S),
    (1000, 20, 0.01),
    (1000, 25, 0.01),
    (1000, 50, TICK_S),
]


def on_timer(rig, seconds, ppm, phase=0.3, **more):
    sfreq, chunk, poll_s = rig
    latency = polled(poll_s, phase, waking_s=0.0005, missed=0.001)
    return stamped(seconds, 0, sfreq, ppm, chunk, 0.0002, latency=latency, **more)


def assert_honest(clock, sent, seconds):
    times = START + np.linspace(0.5, seconds - 1, 300)
    stated_s = clock.uncertainties(clock.positions(times))
    assert (errors(clock, sent, times) / sent.sfreq <= stated_s).all()
    return stated_s


@pytest.mark.parametrize("ppm", [-60, 60])
@pytest.mark.parametrize("rig", RIGS)
def test_two_wraps_place_every_event_within_a_millisecond(rig, ppm):
    sent = on_timer(rig, 600, ppm)
    clock = fitted(sent)
    assert len(clock.segments) == 1
    assert worst_error(clock, sent, 0.5, 599) / sent.sfreq < 0.001
    assert assert_honest(clock, sent, 600).max() < 0.004


@pytest.mark.parametrize("phase", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("ppm", [-1, 15])
@pytest.mark.parametrize("rig", RIGS)
def test_with_one_wrap_or_none_the_uncertainty_holds_the_error(rig, ppm, phase):
    sent = on_timer(rig, 300, ppm, phase)
    clock = fitted(sent)
    assert len(clock.segments) == 1
    assert assert_honest(clock, sent, 300).max() < rig[2] + 0.002
    assert f"chunks of {rig[1]} samples" in clock.advice


@pytest.mark.parametrize("rig", RIGS)
def test_the_advised_chunk_size_cures_it(rig):
    advised = int(re.search(r"size to (\d+)", fitted(on_timer(rig, 120, 1)).advice)[1])
    sent = on_timer((rig[0], advised, rig[2]), 120, 1)
    clock = fitted(sent)
    assert clock.advice is None
    assert worst_error(clock, sent, 0.5, 119) / sent.sfreq < 0.001


def test_an_amplifier_that_shows_its_own_drift_gets_no_advice_and_a_small_uncertainty():
    sent = stamped(120, ppm=8, chunk=20, jitter_s=0.001)
    clock = fitted(sent)
    assert clock.advice is None
    assert assert_honest(clock, sent, 120).max() < 0.0012


@pytest.mark.parametrize("ppm", [-60, 60])
@pytest.mark.parametrize("rig", RIGS)
def test_one_lost_chunk_and_a_jump_are_told_from_the_wraps(rig, ppm):
    sent = on_timer(rig, 600, ppm, lost=[(240, rig[1] / rig[0])], jumps=[(420, -0.2)])
    found = [(s.cause, s.lost) for s in fitted(sent).segments]
    assert found == [("start", 0), ("gap", pytest.approx(rig[1], abs=1)), ("jump", 0)]


def test_the_timer_is_known_by_the_senders_clock_on_another_pc():
    sent = on_timer(RIGS[2], 120, 1)
    when = START + np.arange(0, 120, 5.0)
    assert fitted(sent, np.column_stack([when, 3e-5 * (when - START)])).tooth_s >= 0.01


@pytest.mark.parametrize("ppm", [-100, 100])
def test_the_live_clock_remembers_wraps_that_have_left_its_minute(ppm):
    sent = on_timer(RIGS[0], 420, ppm)
    live = LiveClock(512.0)
    for n, (count, arrival) in enumerate(sent.pulls):
        live.add(sent.stamps[int(count) - 16 : int(count)], arrival)
        if n % 150 == 149:
            clock = live.fit()
            assert len(clock.segments) == 1
            if (since := count / 512) > 330:
                assert worst_error(clock, sent, since - 1, since - 0.2) / 512 < 0.001


@pytest.mark.parametrize("seconds", [8, 12, 25])
def test_the_first_wraps_of_a_chunk_a_little_longer_than_one_poll_are_no_loss(seconds):
    sent = stamped(seconds, 0, 512, 10, 8, 0.0002, latency=polled(0.0156, 0.5))
    assert len(fitted(sent).segments) == 1
