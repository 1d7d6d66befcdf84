"""Long, fast and large clips, made from a reserved one by looping, retiming and scaling."""

import subprocess
from pathlib import Path

from peers import DATA


def made_clip(folder, height, fps, seconds):
    """Needs the `ffmpeg` command, so that encoding costs the measured process nothing."""
    path = folder / f"{height}p{fps}-{seconds}.mp4"
    if not path.exists():
        once = folder / f"{height}p{fps}.mp4"
        filters = f"scale=-2:{height},setpts=N/{fps}/TB"
        encode = f"-an -vf {filters} -r {fps} -c:v libx264 -preset veryfast".split()
        ffmpeg = ["ffmpeg", "-v", "error", "-y"]
        if not once.exists():
            subprocess.run(
                [*ffmpeg, "-i", DATA / "clips" / "moving_camera_720p.mp4", *encode, once],
                check=True,
            )
        subprocess.run(
            [*ffmpeg, "-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy", path],
            check=True,
        )
    return path


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6
