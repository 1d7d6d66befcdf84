"""Long, fast, large and crowded clips, made from the reserved ones with the `ffmpeg` command."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from peers import DATA


class Input(NamedTuple):
    clip: str
    filters: str
    faces: int = 1


def _tiled(count):
    cells = "".join(f"[{n}]" for n in "abcd"[:count])
    return f"scale=-2:{1080 // count},split={count}{cells};{cells}hstack={count},split={count}{cells};{cells}vstack={count}"


INPUTS = {
    "240p": Input("expressions_wink.mp4", "scale=-2:240"),
    "480p": Input("expressions_wink.mp4", "scale=-2:480"),
    "720p": Input("beard_720p.mp4", "null"),
    "720p, moving": Input("moving_camera_720p.mp4", "null"),
    "1080p": Input("dark_skin_dim_1080p.mp4", "null"),
    "4K": Input("dark_skin_dim_1080p.mp4", "scale=-2:2160"),
    "4 faces": Input("expressions_wink.mp4", _tiled(2), 4),
    "16 faces": Input("expressions_wink.mp4", _tiled(4), 16),
    "no face": Input(
        "moving_camera_720p.mp4", "crop=426:720:0:0,split=3[a][b][c];[a][b][c]hstack=3", 0
    ),
}


def made_clip(folder, name, seconds, fps=30):
    """An H.264 file of one of `INPUTS`, retimed to `fps` and looped."""
    once = folder / f"{name} at {fps}.mp4"
    path = folder / f"{name} at {fps} for {seconds}.mp4"
    ffmpeg = ["ffmpeg", "-v", "error", "-y"]
    if not once.exists():
        filters = f"{INPUTS[name].filters},setpts=N/{fps}/TB"
        encode = f"-an -vf {filters} -r {fps} -c:v libx264 -preset veryfast".split()
        subprocess.run(
            [*ffmpeg, "-i", DATA / "clips" / INPUTS[name].clip, *encode, once], check=True
        )
    if not path.exists():
        loop = ["-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy", path]
        subprocess.run([*ffmpeg, *loop], check=True)
    return path


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6
