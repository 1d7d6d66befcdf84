"""Holding out a share of each dataset for validation, with no photograph on both sides."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineament.training.data.faces import LabelledFace

# AFW and HELEN name a face `<photograph>_<face>`, and 300W-LP `AFW_<photograph>_<face>_<turn>`.
_NUMBERED_FACE = re.compile(r"(?:[A-Z]+_)?([0-9]+)(?:_[0-9]{1,2}){1,2}")
_TOLERANCE = 1 / 3  # of the number of faces wanted


@dataclass(frozen=True)
class Split:
    training: list[LabelledFace]
    validation: list[LabelledFace]


def split_datasets(datasets: Sequence[Sequence[LabelledFace]], share: float) -> list[Split]:
    """A split of each dataset. It depends on the files' names, and not on where the dataset lies.

    A numbered photograph that an earlier dataset has too stays on the side that it has there.
    """
    decided: dict[str, bool] = {}
    splits = []
    for faces in datasets:
        new = [face for face in faces if _photograph_number(face) not in decided]
        held_out = _held_out(new, share)
        split = Split(training=[], validation=[])
        for face in faces:
            is_held_out = decided.get(_photograph_number(face) or "", face in held_out)
            (split.validation if is_held_out else split.training).append(face)
        decided |= {
            number: face in held_out for face in new if (number := _photograph_number(face))
        }
        splits.append(split)
    return splits


def _photograph_number(face: LabelledFace) -> str | None:
    match = _NUMBERED_FACE.fullmatch(face.image.stem)
    return match[1] if match else None


def _held_out(faces: Sequence[LabelledFace], share: float) -> set[LabelledFace]:
    if share * len(faces) < 1:
        return set()
    photographs = [_photograph_number(face) or face.image.stem for face in faces]
    chosen = _choose_groups(photographs, share)
    if not _is_near(Counter(photographs), chosen, share):
        # Groups this large are days or videos. Only the faces of one file must stay together.
        paths = [face.image.absolute() for face in faces]
        folder = Path(os.path.commonpath(paths))
        photographs = [path.relative_to(folder).as_posix() for path in paths]
        chosen = _choose_groups(photographs, share)
    return {face for face, name in zip(faces, photographs, strict=True) if name in chosen}


def _choose_groups(names: list[str], share: float) -> set[str]:
    """Those of the faces' group names that hold about `share` of the faces."""
    sizes = Counter(names)
    # By the name alone if that will do, so that adding faces moves no others across.
    chosen = {name for name in sizes if _rank(name) < share}
    if _is_near(sizes, chosen, share):
        return chosen
    chosen = set()
    wanted = share * len(names)
    for name in sorted(sizes, key=_rank):
        if sizes[name] < min(2 * wanted, len(names)):  # it brings the count nearer
            chosen.add(name)
            wanted -= sizes[name]
    return chosen


def _is_near(sizes: Counter[str], chosen: set[str], share: float) -> bool:
    wanted = share * sizes.total()
    count = sum(sizes[name] for name in chosen)
    return abs(count - wanted) <= max(_TOLERANCE * wanted, 0.5)


def _rank(name: str) -> float:
    """From 0 to 1, as if by chance, but the same on every machine."""
    return zlib.crc32(name.encode(errors="replace")) % 1000 / 1000
