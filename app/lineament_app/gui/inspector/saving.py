"""A slide as a picture, and its whole story as a clip. Any thread may call these."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage, QPainter

from lineament.arrays import Image
from lineament.drawing.canvas import Size
from lineament.outputs.files import OutputFile, check_writable, unused, write_numbered
from lineament.outputs.video_writer import VideoWriter
from lineament_app.gui.inspector.painting import paint_slide
from lineament_app.gui.inspector.slide import Slide

SIZE = (1920, 1080)
CLIP_FPS = 20


def slide_picture(slide: Slide, size: Size) -> Image:
    width, height = size
    image = QImage(width, height, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        paint_slide(painter, QSizeF(width, height), slide)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(height, width, 4)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))


def clip_pictures(slide: Slide, size: Size, fps: float) -> Iterator[Image]:
    """From the start to the last step. While it rests, the same picture comes again."""
    position = None
    for index in range(round(slide.seconds * fps)):
        moment = slide.at_time(index / fps)
        if moment.position != position:
            position = moment.position
            picture = slide_picture(moment, size)
        yield picture


def save_picture(slide: Slide, stem: Path) -> Path:
    data = cv2.imencode(".png", slide_picture(slide, SIZE))[1].tobytes()
    return write_numbered(stem.with_suffix(".png"), data)


def save_clip(slide: Slide, stem: Path) -> Path:
    check_writable(stem.parent)
    path = unused(stem.with_suffix(".mp4"))
    with (
        closing(OutputFile(path)) as file,
        closing(VideoWriter(file, SIZE, CLIP_FPS, sound=False)) as writer,
    ):
        for index, picture in enumerate(clip_pictures(slide, SIZE, CLIP_FPS)):
            writer.write_picture(picture, index / CLIP_FPS, (index + 1) / CLIP_FPS)
    return path
