"""`lineament track`: its options."""

from typing import Annotated, Any

import typer
from typer import Option

from lineament.drawing.overlays import DEFAULT_OVERLAYS, OVERLAYS, PANELS
from lineament.outputs.table import LOOPBACK
from lineament.settings import Settings
from lineament_app.cli import options, output_options
from lineament_app.cli.options import names_in

_MOST_JOBS = 64


@output_options.with_output_options
def track(
    sources: Annotated[
        list[str], typer.Argument(help="Cameras, videos, URLs, images, folders, or `demo`.")
    ],
    host: Annotated[str, Option(help="Where to send the live outputs.")] = LOOPBACK,
    overlays: Annotated[
        str, Option(help=f"What to draw: none, or any of {','.join(OVERLAYS)}.")
    ] = ",".join(DEFAULT_OVERLAYS),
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
    start: Annotated[float, options.time_option("Seek to here, such as 90 or 1:30.")] = 0.0,
    end: Annotated[float | None, options.time_option("Stop here, on the source's clock.")] = None,
    recursive: Annotated[
        bool, Option("--recursive", help="Take subfolders too, and mirror them in the outputs.")
    ] = False,
    method: options.Method = Settings.method,
    model: options.Model = str(Settings.model),
    device: options.Device = Settings.device,
    max_faces: Annotated[int, options.MAX_FACES] = Settings.max_faces,
    smoothing: Annotated[float, options.SMOOTHING] = Settings.smoothing,
    focal_length: options.FocalLength = None,
    search_effort: Annotated[float, options.SEARCH_EFFORT] = Settings.search_effort,
    main_face: options.MainFace = str(Settings.main_face),
    camera_mode: options.CameraMode = None,
    jobs: Annotated[
        int, Option(min=1, max=_MOST_JOBS, help="How many sources to track at once.")
    ] = 1,
    overwrite: options.Overwrite = False,
    **outputs: Any,
) -> None:
    """Track with no window, and write the results. Ctrl-C stops, and finishes every file."""
    settings = Settings(
        method=method,
        model=model,
        device=device,
        max_faces=max_faces,
        smoothing=smoothing,
        focal_length=focal_length,
        search_effort=search_effort,
        main_face=options.main_face_in(str(main_face)),
    )
    drawn = frozenset(names_in(overlays, OVERLAYS, "overlay"))
    beside = frozenset(names_in(panels, PANELS, "panel"))

    from lineament.drawing.look import Look
    from lineament.outputs.base import Options
    from lineament.pipeline.planning import plan
    from lineament.pipeline.playthrough import Span
    from lineament.pipeline.request import Request
    from lineament_app.cli.track_run import run_plan

    chosen = Options(
        look=Look(overlays=drawn, panels=beside, mirror=mirror),
        constant_rate=constant_rate,
        microphone=microphone,
        host=host,
        overwrite=overwrite,
    )
    request = Request(
        streams=output_options.streams(outputs), options=chosen, span=Span(start, end)
    )
    planned = plan(sources, output_options.destinations(outputs), request, recursive)
    if status := run_plan(planned, settings, camera_mode, jobs):
        raise typer.Exit(status)
