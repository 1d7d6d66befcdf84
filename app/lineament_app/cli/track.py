"""`lineament track`: its options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lineament.choices import LAYERS, PANELS
from lineament_app.cli import options
from lineament_app.cli.console import names_in


def track(
    sources: Annotated[
        list[str], typer.Argument(help="Cameras, videos, URLs, images, folders, or `demo`.")
    ],
    csv: Annotated[
        Path | None, Option(help="A table in OpenFace's columns. For several sources, a folder.")
    ] = None,
    video: Annotated[
        Path | None, Option(help="An .mp4, .mkv or .webm to record. For several sources, a folder.")
    ] = None,
    jsonl: Annotated[bool, Option("--jsonl", help="Print a line of JSON for each frame.")] = False,
    pts: Annotated[Path | None, Option(help="A folder for the .pts files of still images.")] = None,
    xml: Annotated[Path | None, Option(help="dlib XML of still images.")] = None,
    overlays: Annotated[
        str, Option(help=f"What to draw: none, or any of {','.join(LAYERS)}.")
    ] = "contours,points,box",
    panels: Annotated[
        str, Option(help=f"What to draw beside the video: {','.join(PANELS)}.")
    ] = "none",
    mirror: Annotated[bool, Option("--mirror", help="Mirror the video. Tables never are.")] = False,
    constant_rate: Annotated[
        bool, Option("--constant-rate", help="Record at a fixed frame rate, for editors.")
    ] = False,
    microphone: Annotated[
        str | None, Option(help="Record this microphone; `lineament doctor` lists them.")
    ] = None,
    osc: Annotated[bool, Option("--osc", help="Send FaceOSC.")] = False,
    opentrack: Annotated[bool, Option("--opentrack", help="Send head pose to opentrack.")] = False,
    host: Annotated[str, Option(help="Where to send those.")] = "127.0.0.1",
    osc_port: Annotated[int, Option(min=1, max=65535)] = 8338,
    opentrack_port: Annotated[int, Option(min=1, max=65535)] = 4242,
    method: options.Method = "dfrm",
    model: options.Model = "default",
    device: options.Device = "auto",
    max_faces: Annotated[int, options.MAX_FACES] = 4,
    smoothing: Annotated[float, options.SMOOTHING] = 1.0,
    focal_length: options.FocalLength = None,
    search_effort: Annotated[
        float, Option(min=1, max=100, help="Look for new faces this many times as often.")
    ] = 1.0,
    camera_mode: options.CameraMode = None,
    jobs: Annotated[int, Option(min=1, max=64, help="How many sources to track at once.")] = 1,
    overwrite: options.Overwrite = False,
) -> None:
    """Track with no window, and write the results. Ctrl-C stops, and finishes every file."""
    layers, beside = names_in(overlays, LAYERS, "overlay"), names_in(panels, PANELS, "panel")
    from lineament.drawing.look import Look
    from lineament.pipeline.batch import plan
    from lineament.pipeline.jobs import Outputs
    from lineament.pipeline.settings import Settings
    from lineament_app.cli.track_run import Streams, TrackRun

    look = Look(frozenset(layers), frozenset(beside), mirror=mirror)
    tasks = plan(sources, Outputs(csv, video, xml, pts, look, constant_rate, microphone, overwrite))
    settings = Settings(method, model, device, max_faces, smoothing, focal_length, search_effort)
    streams = Streams(jsonl, host, osc_port if osc else None, opentrack_port if opentrack else None)
    if status := TrackRun(tasks, settings, streams, camera_mode).run(jobs):
        raise typer.Exit(status)
