import cv2
import numpy as np
import pytest

from helpers import aligner, model
from lineament.drawing.map_sheet import map_sheet, tile_corners
from lineament.responses.scene import ResponseMaps
from lineament.responses.whole_maps import WholeMapper
from lineament.shapes.names import landmark_name
from lineament.sources.demo import PORTRAIT_BOX, portrait


@pytest.mark.parametrize("name", ["default", "hog"])
def test_a_whole_map_agrees_with_the_window_that_the_fit_read(name):
    fit = aligner("dfrm", name).fit(portrait(), PORTRAIT_BOX, trace=True)
    landmarks = [30, 36, 45, 48, 54]
    for index in (model(name).track_from, len(fit.steps) - 1):
        step = fit.steps[index]
        seen_from = fit.steps[index - 1].points if index else fit.start
        mapper = WholeMapper(step.stage.filters, model(name).face_space)
        differences = []
        for landmark in landmarks:
            whole = mapper.map_of(portrait(), seen_from, landmark)
            square = len(whole.values) * np.float32([[0, 0], [1, 0], [1, 1]]) - 0.5
            to_cells = cv2.getAffineTransform(whole.corners[:3], square)
            cell = to_cells @ [*step.map_centres[landmark], 1]
            window = cv2.getRectSubPix(whole.values, step.maps.shape[1:], tuple(cell))
            inner = np.s_[2:-2, 2:-2]
            differences.append(np.abs(window - step.maps[landmark])[inner].mean())
            assert np.ptp(whole.corners, axis=0).min() > np.ptp(fit.points, axis=0).max()
        # Interpolating twice blunts a sharp peak that lies between cells.
        assert np.mean(differences) < 0.08, index


def test_every_landmark_has_a_name_of_its_own_whose_side_follows_the_mirror():
    assert len({landmark_name(point) for point in range(68)}) == 68
    assert (
        landmark_name(36)
        == landmark_name(45, mirror=True)
        == "Outer corner of the eye, on the left"
    )


@pytest.mark.parametrize("mirror", [False, True])
def test_the_pupils_maps_lie_inside_the_eyes_and_cover_no_other(mirror):
    size = (500, 600)
    maps = np.zeros((2, 9, 9), np.float32)
    maps[0, 4, 4] = 1
    pupils = ResponseMaps(maps, np.zeros((2, 2)), np.zeros(4), 1.0)
    without = map_sheet(None, size, mirror)
    sheet = map_sheet(None, size, mirror, pupils=pupils)
    corners, side = tile_corners(size, mirror)
    for x, y in corners:
        assert np.array_equal(
            sheet[y : y + side, x : x + side], without[y : y + side, x : x + side]
        )
    peak = np.unravel_index(sheet[..., 1].argmax(), size[::-1])[::-1]
    assert np.abs(peak - corners[36:42].mean(axis=0) - side / 2).max() < 3
