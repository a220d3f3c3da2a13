"""The column of figures."""

from PyQt6.QtCore import QRectF

from heartlock.online.monitor.alarms import Level
from heartlock.online.monitor.readouts import Readout
from heartlock.online.monitor.views import theme
from heartlock.online.monitor.views.theme import DIM, MARGIN, RIGHT, Panel, Pen

WIDTH = 260
TALLEST_LINE = 28
TITLE_LINES = 1.7


class FiguresPanel(Panel):
    """One group of figures. Groups are apart so that a change in one does not repaint all."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setFixedWidth(WIDTH)
        self.title = title
        self.figures: list[Readout] = []

    @property
    def lines(self) -> float:
        """Its height, in lines."""
        return TITLE_LINES + sum(not figure.heads for figure in self.figures) + 0.4

    def show_figures(self, figures: list[Readout]) -> None:
        if figures != self.figures:
            self.figures = figures
            self.setMinimumHeight(round(17 * self.lines))
            self.update()

    def draw(self, pen: Pen) -> None:
        line, right = min(TALLEST_LINE, self.height() / self.lines), self.width() - MARGIN
        y = TITLE_LINES * line
        pen.text(MARGIN, min(19, y / 2), self.title, size=14, bold=True)
        for figure in self.figures:
            colour = theme.LEVEL_COLOURS[figure.level]
            if figure.heads:
                pen.text(right, min(19, y / 2), figure.value, colour, 20, RIGHT, bold=True)
                if figure.bar is not None:
                    track = QRectF(MARGIN, y - 7, right - MARGIN, 4)
                    pen.fillRect(track, theme.RULE)
                    track.setWidth(track.width() * figure.bar)
                    pen.fillRect(track, theme.TEXT)
                continue
            middle, marked = y + line / 2, figure.level >= Level.WARNING
            room = right - MARGIN - pen.text(MARGIN, middle, figure.label, DIM) - 8 - 22 * marked
            width = pen.text(right, middle, figure.value, colour, 13, RIGHT, marked, room)
            if marked:
                pen.level_mark(right - width - 14, middle, figure.level)
            y += line
