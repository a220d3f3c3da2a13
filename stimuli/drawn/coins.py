"""Two coins that differ only in their numerals."""

from PIL import Image, ImageFont

from heartlock.stimuli.drawn.canvas import Canvas


def draw_coin(cents: int, size: int) -> Image.Image:
    canvas = Canvas(size)
    canvas.paint(canvas.ellipse(0, 0, 0.99, 0.99), 0.65)
    canvas.paint(canvas.ellipse(0, 0, 0.9, 0.9) - canvas.ellipse(0, 0, 0.82, 0.82), 0.2)
    font = ImageFont.load_default(size)
    text = canvas.drawn(
        lambda pen: pen.text((size, size), str(cents), 255, font, "mm", stroke_width=size // 40)
    )
    canvas.paint(text, 0.2)
    return canvas.image()
