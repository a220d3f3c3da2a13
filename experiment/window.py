"""The participant's real screen: a PsychoPy window."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import PIL.Image

from heartlock.errors import HeartlockError
from heartlock.experiment.display import DisplayInfo, Press
from heartlock.experiment.keyboard import KeyQueue
from heartlock.experiment.refresh import BURDEN, PACED_HZ, Refresh, judge_flips
from heartlock.experiment.scene import WHITE, Box, Colour, Fixation, Image, Item, Scene, Text
from heartlock.experiment.settings import StageSettings
from heartlock.stimuli.library import Picture

WINDOW_WIDTHS_PX = (390, 800)
MONITOR_WIDTH_PX = 976
MEASURE_S = 1.5
MOST_CACHED = 400


def has_screen() -> bool:
    """Whether a window can be opened at all."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


class Window:
    """A ``Display`` that draws with PsychoPy, and measures its own refresh when it opens.

    With no vsync, flips are paced by the clock, which is good enough for a rehearsal only.
    """

    def __init__(self, settings: StageSettings, clock: Callable[[], float]) -> None:
        self._settings, self._screen, self.now = settings, settings.screen, clock
        self._window = _open(settings)
        self.dropped = 0
        self._pictures: Mapping[str, Picture] = {}
        self._stimuli: dict[Item, Any] = {}
        self._drawn: list[Any] = []
        try:
            self._keys = KeyQueue(clock)
            width, height = map(int, self._window.size)
            self._px_per_cm = width / self._screen.assumed_width_cm
            self._patches = {lit: self._patch(lit) for lit in (False, True)}
            refresh = self._measure()
        except BaseException:
            self._window.close()
            raise
        self.info = DisplayInfo(
            refresh_hz=round(refresh.hz, 3) if refresh.vsync else PACED_HZ,
            vsync=refresh.vsync,
            simulated=False,
            measured_hz=round(refresh.hz, 3),
            irregular_share=round(refresh.irregular_share, 3),
            width_px=width,
            height_px=height,
            fullscreen=self._screen.fullscreen,
            software="PsychoPy",
        )
        self._flipped = clock()

    def prepare(
        self, background: Colour, pictures: Mapping[str, Picture], items: Iterable[Item]
    ) -> None:
        self._pictures, self._stimuli = pictures, {}
        self._window.setColor(background, colorSpace="rgb255")
        # A first draw moves a texture to the graphics card, which can take several frames.
        for stimulus in [*map(self._stimulus, items), *self._patches.values()]:
            stimulus.draw()
        self._window.clearBuffer()
        self.flip(())

    def flip(self, scene: Scene, patch: bool | None = None) -> float:
        self._drawn = [self._stimulus(item) for item in scene]
        if patch is not None:
            self._drawn.append(self._patches[patch])
        return self.linger(1)

    def linger(self, frames: int) -> float:
        hz = self.info.refresh_hz
        for stimulus in self._drawn:
            stimulus.draw()
        if not self.info.vsync:
            passed = (self.now() - self._flipped) * hz
            due = self._flipped + (math.floor(passed) + 1) / hz
            time.sleep(max(0.0, due - self.now()))
        self._window.flip()
        flipped = self.now()
        self.dropped += max(0, round((flipped - self._flipped) * hz) - 1)
        self._flipped = flipped if self.info.vsync else due
        return flipped

    def presses(self) -> list[Press]:
        return self._keys.presses()

    def close(self) -> None:
        self._keys.close()
        self._window.close()

    def _measure(self) -> Refresh:
        def flips(seconds: float, burden_s: float) -> list[float]:
            times = [self.now()]
            while len(times) < 12 or (times[-1] - times[0] < seconds and len(times) < 400):
                while self.now() < times[-1] + burden_s:
                    pass
                self._window.flip()
                times.append(self.now())
            return times[1:]

        flips(0.2, 0)  # The first flips are slow.
        light = flips(MEASURE_S, 0)
        return judge_flips(light, flips(MEASURE_S / 3, BURDEN * float(np.median(np.diff(light)))))

    def _stimulus(self, item: Item) -> Any:
        if item not in self._stimuli:
            if len(self._stimuli) >= MOST_CACHED:
                del self._stimuli[next(iter(self._stimuli))]
            self._stimuli[item] = self._make(item)
        else:
            self._stimuli[item] = self._stimuli.pop(item)
        return self._stimuli[item]

    def _make(self, item: Item) -> Any:
        if isinstance(item, Fixation):
            side, line = self._even(item.size), self._even(item.size / 8)
            cross = PIL.Image.new("RGBA", (side, side), (*item.colour, 0))
            near, far = (side - line) // 2, (side + line) // 2
            for bar in ((0, near, side, far), (near, 0, far, side)):
                cross.paste((*item.colour, 255), bar)
            return self._picture(cross, 0, 0)
        if isinstance(item, Text):
            from heartlock.experiment.lettering import render_text

            size = self._even(item.size or self._screen.degrees(self._screen.text_size))
            width, height = self._window.size
            y = self._offset_px(item.y)
            within = (int(min(0.9 * width, 42 * size)), max(size, int(0.9 * height - 2 * abs(y))))
            text = render_text(item.text, size, within, item.colour, self._screen.font)
            return self._picture(text, 0, y)
        width, x, y = self._even(item.size), self._offset_px(item.x), self._offset_px(item.y)
        if isinstance(item, Box):
            return self._picture(PIL.Image.new("RGB", (width, width), item.colour), x, y)
        assert isinstance(item, Image)
        source = self._pictures[item.name].image
        height = max(2, 2 * round(width * source.height / source.width / 2))
        return self._picture(source.resize((width, height), PIL.Image.Resampling.LANCZOS), x, y)

    def _patch(self, lit: bool) -> Any:
        diode = self._settings.photodiode
        side = self._even(self._screen.degrees(diode.size))
        width, height = self._window.size
        x = (width - side) / 2 * (1 if diode.corner.endswith("right") else -1)
        y = (height - side) / 2 * (1 if diode.corner.startswith("top") else -1)
        return self._picture(PIL.Image.new("RGB", (side, side), WHITE if lit else (0, 0, 0)), x, y)

    def _picture(self, image: PIL.Image.Image, x: float, y: float) -> Any:
        """Everything is drawn as a picture that is already at its size in pixels."""
        from psychopy.visual import ImageStim

        return ImageStim(
            self._window, image, units="pix", pos=(x, y), size=image.size, autoLog=False
        )

    def _offset_px(self, degrees: float) -> int:
        return round(self._screen.offset_cm(degrees) * self._px_per_cm)

    def _even(self, degrees: float) -> int:
        return 2 * max(1, self._offset_px(degrees / 2))


def _open(settings: StageSettings) -> Any:
    if not has_screen():
        raise HeartlockError("There is no screen to draw on: DISPLAY is not set.")
    os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")
    screen = settings.screen
    try:
        import pyglet
        from psychopy import logging, visual
    except ImportError as error:
        raise HeartlockError(f"Showing a task needs heartlock[lab] installed ({error}).") from None
    except Exception as error:  # pyglet opens the display as it is imported.
        raise HeartlockError(f"The screen cannot be opened: {error}") from None
    logging.console.setLevel(logging.ERROR)
    screens = pyglet.canvas.get_display().get_screens()
    if screen.number >= len(screens):
        raise HeartlockError(
            f"stage.screen.number is {screen.number}, but this PC has {len(screens)} screen(s), "
            "counted from 0."
        )
    whole = screens[screen.number]
    # A rehearsal's window leaves room for the monitor beside it.
    width = int(np.clip(whole.width - MONITOR_WIDTH_PX, *WINDOW_WIDTHS_PX)) // 16 * 16
    window = visual.Window(
        size=(whole.width, whole.height) if screen.fullscreen else (width, width * 5 // 8),
        pos=None if screen.fullscreen else (0, 30),
        fullscr=screen.fullscreen,
        screen=screen.number,
        color=(0, 0, 0),
        colorSpace="rgb255",
        units="pix",
        allowGUI=not screen.fullscreen,
        waitBlanking=True,
        checkTiming=False,
        useRetina=False,
        autoLog=False,
        title="heartlock task",
    )
    window.mouseVisible = not screen.fullscreen
    return window
