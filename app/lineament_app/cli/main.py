"""The `lineament` command."""

import atexit
import gc
import os
import sys

import typer

import lineament
from lineament.errors import LineamentError
from lineament_app.cli.console import abandon_standard_output, say, show_log
from lineament_app.cli.doctor import doctor
from lineament_app.cli.evaluate import evaluate
from lineament_app.cli.show import show
from lineament_app.cli.track import track
from lineament_app.cli.train import train

_COMMANDS = (show, track, train, evaluate, doctor)
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(
    help="A real-time face tracker that shows how it fits. `lineament [SOURCE]` opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in _COMMANDS:
    app.command()(_command)


def main(arguments: list[str] | None = None) -> None:
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except LineamentError as error:
        say(str(error), "red")
        sys.exit(1)
    except OSError as error:
        abandon_standard_output()  # printing the results may be what failed
        say(f"Cannot go on: {error}.", "red")
        sys.exit(1)


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["--version"]:
        print(f"lineament {lineament.__version__}", flush=True)
        return
    first_words = ("-h", "--help", *(command.__name__ for command in _COMMANDS))
    if not arguments or arguments[0] not in first_words:
        arguments = ["show", *arguments]
    if arguments[0] != "train":  # idle BLAS threads would spin on the cores that we need
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting walks numba's many lasting objects, which is a tenth of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    show_log()
    app(arguments, "lineament")
