"""A picture that a Python step drew."""

from base64 import b64decode
from io import BytesIO

from matplotlib.figure import Figure
from matplotlib.image import imread

DOTS = 100


def picture_figure(encoded: str) -> Figure:
    pixels = imread(BytesIO(b64decode(encoded)))
    figure = Figure(figsize=(pixels.shape[1] / DOTS, pixels.shape[0] / DOTS), dpi=DOTS)
    figure.figimage(pixels)
    return figure
