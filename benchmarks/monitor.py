"""The monitor's cost, early and late in a session, and how soon it shows a dead recorder.

The peer is pyqtgraph scrolling the same ECG and drawing nothing else. With no DISPLAY, Qt paints
off screen. The last part runs in real time, fed over LSL on loopback by another process.
"""

import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from heartlock.online.monitor.state import State
from heartlock.online.monitor.views.ecg import SPAN_S
from heartlock.online.monitor.views.window import FRAME_MS, MonitorWindow
from heartlock.online.streams.loopback import confine_to_loopback
from support.scripted_recorder import ScriptedRecorder, run_report

FRAMES, LIVE_S, SIZE = 600, 20, (1350, 720)


def frame_ms(app, recorder, frame):
    """CPU time of each frame, painting included, once the trace has filled the panel."""
    costs = []
    for _ in range(300 + FRAMES):
        recorder.wait(1 / 30)
        began = time.process_time()
        frame()
        app.processEvents()
        costs.append(1000 * (time.process_time() - began))
    return costs[0], np.array(costs[300:])


def ours(app, trials_done):
    recorder = ScriptedRecorder(run_report(planned_trials=trials_done + 100), trials_done)
    window = MonitorWindow(recorder, recorder.clock)
    window.resize(*SIZE)
    window.show()
    app.processEvents()
    first, costs = frame_ms(app, recorder, window.frame)
    window.close()
    return first, costs, window.ecg.size()


def peer(app, size):
    import pyqtgraph

    recorder, state, plot = ScriptedRecorder(), State(), pyqtgraph.PlotWidget()
    line = plot.plot(antialias=True)
    plot.setYRange(-500, 1200)
    plot.resize(size)
    plot.show()

    def frame():
        state.update(recorder.reports(), recorder.clock())
        line.setData(state.heart.times, state.heart.microvolts)
        plot.setXRange(state.now - SPAN_S, state.now, padding=0)

    costs = frame_ms(app, recorder, frame)[1]
    plot.close()
    return costs


def publish():
    from heartlock.online.streams.publish import Publisher

    recorder, publisher = ScriptedRecorder(run_report(planned_trials=1300), 1200), Publisher()
    history, before = recorder.reports(), time.perf_counter()
    while True:
        time.sleep(0.03)
        recorder.wait(-before + (before := time.perf_counter()))
        for report in recorder.reports() + (history if publisher.requests() else []):
            publisher.publish(report)


def live(app):
    from heartlock.online.streams.watch import Watch

    recorder = multiprocessing.get_context("spawn").Process(target=publish, daemon=True)
    recorder.start()
    window, paints, timer = MonitorWindow(Watch()), [], QTimer()
    draw = window.ecg.draw
    window.ecg.draw = lambda pen: (paints.append(None), draw(pen))
    window.resize(*SIZE)
    window.show()

    def run_until(done):
        timer.timeout.connect(lambda: (window.frame(), done() and app.exit()))
        timer.start(FRAME_MS)
        app.exec()
        timer.timeout.disconnect()

    run_until(lambda: len(window.state.heart.times) > 250 * SPAN_S)
    paints.clear()
    began, cpu = time.perf_counter(), time.process_time()
    run_until(lambda: time.perf_counter() - began > LIVE_S)
    share, rate = (time.process_time() - cpu) / LIVE_S, len(paints) / LIVE_S
    recorder.kill()
    began = time.perf_counter()
    run_until(lambda: window.banner.notices[0].key == "silent")
    return rate, share, time.perf_counter() - began, window.state.session.outcomes


def main():
    confine_to_loopback()
    app = QApplication([])
    (_, early, size), (catching_up, late, _) = ours(app, 10), ours(app, 1200)
    theirs = peer(app, size)
    print("CPU time a frame, mean and 99th percentile")
    for name, costs in (("trial 10", early), ("trial 1200", late), ("pyqtgraph, ECG only", theirs)):
        print(f"  {name:22}{costs.mean():6.2f} ms{np.percentile(costs, 99):7.2f} ms")
    print(f"Late over early: {late.mean() / early.mean():.2f} (target: about 1)")
    print(f"Whole window over pyqtgraph's trace: {late.mean() / theirs.mean():.2f} (target: 0.5)")
    print(f"Catching up on 1200 trials: {catching_up:.0f} ms")
    rate, share, alarm_s, outcomes = live(app)
    print(f"Live over LSL, opened late and showing {outcomes} outcomes")
    print(f"  {rate:.1f} frames a second (target: 30), on {share:.1%} of one core")
    print(f"  alarm {alarm_s:.2f} s after the recorder was killed (target: under 2)")


if __name__ == "__main__":
    main()
