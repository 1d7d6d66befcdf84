"""Training GFRM's holistic model (Eqs. 12 to 14)."""

from dataclasses import replace

import numpy as np

from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layout import YAW
from lineament.responses.holistic import HolisticModel, ShapeFreeMaps, TextureModel
from lineament.responses.scene import Scene, Viewer
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade.experts import members, train_experts
from lineament.training.cascade.shape_models import learn_shape_model_2d
from lineament.training.cascade.solvers import principal_axes
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import GfrmRecipe, StageRecipe

_MOST_PICTURES = 12000


def train_holistic(
    recipe: GfrmRecipe,
    pictures: list[Picture],
    face_space: FaceSpace,
    shape_model: ShapeModel3D,
    rng: np.random.Generator,
    progress: Progress,
) -> HolisticModel:
    pictures = pictures[:_MOST_PICTURES]
    shapes = np.array([picture.points for picture in pictures])
    yaws = np.degrees(shape_model.fit(shapes, steps=4)[:, YAW])
    in_view, backend, views = np.searchsorted(recipe.view_edges_degrees, yaws), CpuBackend(), []
    for view in range(len(recipe.view_edges_degrees) + 1):
        chosen = members(in_view, view)
        seen = [pictures[index] for index in chosen]
        filters = StageRecipe(
            face_width=recipe.face_width, patch=recipe.patch, window=7, softness=recipe.softness
        )
        experts = train_experts(filters, [seen], Scene(backend, face_space, 1), rng, progress)
        # A wider window leaves the shape room to move without filtering again.
        experts = replace(experts, window=15)
        planar = learn_shape_model_2d(face_space.upright(shapes[chosen]), recipe.modes)
        maps = ShapeFreeMaps(experts, planar, recipe.support)
        viewer = Viewer(experts, backend, face_space)
        textures = np.empty((len(seen), maps.size), np.float32)
        for index, picture in enumerate(progress(seen, "Holistic model")):
            look = viewer.look(picture.image, picture.points)
            textures[index] = maps.texture(look.maps, look.centres, look.centres)
        basis, _ = principal_axes(textures, recipe.components)
        views.append(TextureModel(maps, textures.mean(axis=0), np.array(basis, np.float32)))
    return HolisticModel(
        tuple(views), recipe.view_edges_degrees, recipe.alternating, recipe.project_out
    )
