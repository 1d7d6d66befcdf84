"""Every method, device and interface on every kind of input, beside MediaPipe and dlib:

    xvfb-run -s "-screen 0 1920x1080x24" uv run tests/benchmarks/matrix.py [INTERFACE ...]

The interfaces are library, command and window. Both sides are set to four faces, or to as many as
there are, so searching is paid for. A cell is how many times as fast as MediaPipe we are.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import numpy as np
from inputs import INPUTS, made_clip
from peers import (
    HERE,
    LINEAMENT,
    MediaPipe,
    decode,
    dlib_milliseconds,
    mediapipe_python,
    run_lineament,
    run_process,
)
from speed import WARM_UP, available, summary

import lineament
from lineament.fitters.methods import METHODS

FITTERS = available(
    [*((method, "default") for method in METHODS), ("dfrm", "hog"), ("dfrm", "paper")]
)
SECONDS = 10
ROUNDS = 2
WATCHED_SECONDS = 2


def limit(name):
    return max(4, INPUTS[name].faces)


def frames(folder, name):
    return decode(made_clip(folder, name, SECONDS), 70 if name == "4K" else 140)[0]


def library(peer, folder, name):
    """The mean time of `Tracker.update`."""
    images = frames(folder, name)
    faces = INPUTS[name].faces
    trackers = {title: lineament.Tracker(*fitter, limit(name)) for title, fitter in FITTERS.items()}
    runs = {title: [] for title in ("MediaPipe", *trackers)}
    for _ in range(ROUNDS):
        runs["MediaPipe"].append(peer.run(images, limit(name), points=False))
        for title, tracker in trackers.items():
            runs[title].append(run_lineament(tracker, images))
    summaries = {title: summary(side, faces) for title, side in runs.items()}
    theirs = summaries["MediaPipe"].mean
    column = {title: theirs / summaries[title].mean for title in trackers}
    return column | {
        "MediaPipe, ms": theirs,
        "dlib, ms": dlib_milliseconds(images[WARM_UP : WARM_UP + 3]).sum(),
        "found by MediaPipe, %": summaries["MediaPipe"].found,
        "least found by us, %": min(summaries[title].found for title in trackers),
    }


def command(_peer, folder, name):
    """The whole of `lineament track --csv`, against a script that does the same."""
    clip = made_clip(folder, name, SECONDS)
    table = folder / "table.csv"
    script = mediapipe_python(), HERE / "mediapipe_csv.py", clip, table, limit(name)
    theirs = [run_process(*script).seconds]
    ours = {}
    for title, (method, model, device) in FITTERS.items():
        options = (
            "--method",
            method,
            "--model",
            model,
            "--device",
            device,
            "--max-faces",
            limit(name),
        )
        ours[title] = run_process(
            LINEAMENT, "track", clip, "--overwrite", "--csv", table, *options
        ).seconds
    theirs = np.mean([*theirs, run_process(*script).seconds])
    return {title: theirs / seconds for title, seconds in ours.items()} | {"MediaPipe, s": theirs}


def window(peer, folder, name):
    """The tracker's mean time while the window plays. MediaPipe has no window, so runs bare at that rate."""
    from window import opened_window, wait

    column = {}
    rates = []
    latencies = []
    theirs = summary(
        [peer.run(frames(folder, name), limit(name), points=False, pause=1 / 30)], 1
    ).mean
    with opened_window(folder) as shown:
        shown.transport.timeline.show_lanes(False)  # it would refill at every change of method
        shown.state.open(str(made_clip(folder, name, SECONDS)))
        painted = []
        shown.stage.painted.connect(lambda result, late: painted.append((result.timings, late)))
        for title, (method, model, device) in FITTERS.items():
            shown.state.configure(method=method, model=model, device=device, max_faces=limit(name))
            while wait(0.5) or shown.state.status.loading:
                pass
            wait(1)
            painted.clear()
            wait(WATCHED_SECONDS)
            spent = [steps["detect"] + steps["fit"] + steps["refine"] for steps, _ in painted]
            column[title] = theirs / (1e3 * np.mean(spent))
            rates.append(len(painted) / WATCHED_SECONDS)
            latencies.append(1e3 * np.percentile([late for _, late in painted], 95))
    return column | {
        "fewest fps shown": min(rates),
        "95% painted within, ms: `dfrm`": latencies[0],
        "the same, slowest method": max(latencies),
    }


def print_table(title, columns):
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        cells = (f"{c[row]:.0f}" if c[row] >= 20 else f"{c[row]:.1f}" for c in columns.values())
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    interfaces = {each.__name__: each for each in (library, command, window)}
    ratios = []
    with MediaPipe() as mediapipe, tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or interfaces:
            table = {name: interfaces[chosen](mediapipe, Path(scratch), name) for name in INPUTS}
            print_table(chosen, table)
            ratios += [
                (table[name][title], chosen, title, name)
                for name, title in product(INPUTS, FITTERS)
            ]
    print(
        "\nThe worst:",
        *(f"{ratio:.2f} {', '.join(where)}" for ratio, *where in sorted(ratios)[:9]),
        sep="\n",
    )
