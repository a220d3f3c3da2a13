from heartlock.online.pulse import RecentBeats
from heartlock.online.reports import BeatReport


def after(*reports):
    recent = RecentBeats()
    for time, kind in reports:
        known = {"doubtful": kind == "doubtful", "rr_s": None if kind == "after a gap" else 1}
        recent.add(BeatReport(time=time, confirmed=kind != "early", **known))
    pulse = recent.pulse(clock_offset_s=100)
    return [round(beat - 100, 3) for beat in pulse.beats], pulse.last_is_early


def test_an_early_report_stands_until_its_confirmation_replaces_it():
    assert after((1, "beat"), (1.98, "early")) == ([1, 1.98], True)
    assert after((1, "beat"), (1.98, "early"), (2, "beat")) == ([1, 2], False)


def test_a_false_early_report_leaves_no_trace():
    assert after((1, "beat"), (1.4, "early"), (2, "beat")) == ([1, 2], False)


def test_no_interval_spans_a_gap_or_a_doubt():
    assert after((1, "beat"), (2, "beat"), (9, "after a gap")) == ([9], False)
    assert after((1, "beat"), (2, "early"), (2, "doubtful")) == ([], False)


def test_repeated_reports_change_nothing():
    assert after((1, "beat"), (2, "beat"), (1, "beat"), (2, "early")) == ([1, 2], False)
