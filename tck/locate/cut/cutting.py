"""Which evidence says where each picture's thing is: the user's word, a clear difference, or the teacher's search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.pictures import Picture
from tck.locate.boxes import main_blob
from tck.locate.cut.crops import cut_crops
from tck.locate.cut.doubts import odd_ones
from tck.locate.cut.outline import outline_in, outline_of
from tck.locate.cut.plain import cut_from_plain
from tck.locate.cut.search import chances
from tck.locate.cut.shared_scene import Difference, SharedScenes
from tck.locate.cut.views import ABSENT, SKIPPED, UNCLEAR, UNLIKE, Cut, View, cell_at
from tck.teacher import Teacher

KEY_FRAMES = 12  # of a clip, at most, that the teacher outlines; the frames between add little
AGREES = 0.15  # with the search, below which there was no thing to outline; its guess can be several times too large
AGREES_WITH_CHANGE = 0.6  # a difference is nearly the outline already, so SAM must keep closer to it


def cut_out(
    views: Sequence[View],
    empties: Sequence[Picture],
    teacher: Teacher | None,
    progress: Progress,
    known: Sequence[View] = (),
) -> list[Cut]:
    """A Cut for each view. `empties` show scenes with nothing in them, and `known` views serve only as contrast."""
    cuts = cut_crops(views, known, teacher, progress) if teacher else {}
    rest = [at for at in range(len(views)) if at not in cuts]
    cuts |= zip(rest, _cut_from_scenes([views[at] for at in rest], empties, teacher, progress, known), strict=True)
    return [cuts[at] for at in range(len(views))]


def _cut_from_scenes(
    views: Sequence[View],
    empties: Sequence[Picture],
    teacher: Teacher | None,
    progress: Progress,
    known: Sequence[View],
) -> list[Cut]:
    if not views:
        return []
    # Known views are numbered apart, so that none is taken for a frame of a new clip.
    first_free = max(view.clip for view in views) + 1
    numbers = {clip: first_free + number for number, clip in enumerate(dict.fromkeys(view.clip for view in known))}
    every_view = [*views, *(replace(view, clip=numbers[view.clip]) for view in known)]
    scenes = SharedScenes(every_view, empties)
    changes = scenes.changes(len(views), progress)
    changes = {at: change for at, change in changes.items() if not _overruled(change, views[at])}

    clips: dict[int, list[int]] = {}
    for at, view in enumerate(views):
        clips.setdefault(view.clip, []).append(at)
    cuts: dict[int, Cut] = {}
    examined: list[int] = []
    for frames in clips.values():
        cuts |= _settled_by_the_scene(frames, views, changes, scenes)
        left = [at for at in frames if at not in cuts]
        examined += _key_frames(left, views) if teacher else left

    if teacher:
        cuts |= _cut_by_teacher(every_view, examined, changes, empties, teacher, progress)
    else:
        for at in counted(examined, len(examined), "Cutting out", progress):
            cuts[at] = _cut_offline(views[at], changes.get(at))

    masks = {at: mask for at in examined if (mask := cuts[at].mask) is not None}
    for at in odd_ones(views, masks, teacher):
        if views[at].box is None:
            cuts[at] = replace(cuts[at], doubt=UNLIKE)
    return [cuts.get(at, Cut(fault=SKIPPED)) for at in range(len(views))]


def _overruled(change: Difference, view: View) -> bool:
    return view.point is not None and not change.mask[cell_at(view.point, change.mask.shape)]


def _settled_by_the_scene(
    frames: Sequence[int], views: Sequence[View], changes: dict[int, Difference], scenes: SharedScenes
) -> dict[int, Cut]:
    """Pictures that show nothing; and a whole clip, if its thing mostly moves by itself before a still camera.

    In the rest of such a clip the thing is coming or going, and the frames that show all of it are better.
    """
    unmarked = [at for at in frames if not views[at].is_marked]
    alone = {at: changes[at] for at in unmarked if at in changes and changes[at].is_the_thing}
    if len(frames) > 1 and 2 * len(alone) > sum(at in changes for at in frames):
        return {at: Cut.of(alone[at].mask, alone[at].bare) if at in alone else Cut(fault=SKIPPED) for at in unmarked}
    return {at: Cut(fault=ABSENT) for at in unmarked if at not in changes and scenes.shows_nothing(at, changes)}


def _key_frames(frames: Sequence[int], views: Sequence[View]) -> list[int]:
    """Evenly through the clip, and any that the user has marked."""
    step = max(1, -(-len(frames) // KEY_FRAMES))
    return [at for number, at in enumerate(frames) if number % step == step // 2 or views[at].is_marked]


def _cut_by_teacher(
    views: Sequence[View],
    examined: Sequence[int],
    changes: dict[int, Difference],
    empties: Sequence[Picture],
    teacher: Teacher,
    progress: Progress,
) -> dict[int, Cut]:
    clear = {at: change for at, change in changes.items() if change.is_clear and views[at].box is None}
    bounds = {at: change.mask for at, change in clear.items()}
    bounds |= {at: _outline_in_box(views[at], teacher) for at in examined if views[at].box is not None}
    wanted = [at for at in examined if views[at].box is None and not (at in clear and clear[at].is_the_thing)]
    searched = chances(views, wanted, bounds, empties, teacher, progress)

    cuts = {}
    for at in counted(examined, len(examined), "Cutting out", progress):
        view = views[at]
        bare = clear[at].bare if at in clear else None
        if view.box is not None:
            cuts[at] = Cut.of(bounds[at])
        elif at in wanted:
            mask, agreement = outline_of(view.picture.image(), next(searched), teacher, view.point)
            cuts[at] = Cut.of(mask, bare) if agreement > AGREES or view.is_marked else Cut(fault=UNCLEAR)
        else:
            # A difference takes in reflections, and misses what has the colour of the surface.
            mask, agreement = outline_of(view.picture.image(), bounds[at].astype(np.float32), teacher, view.point)
            in_one_piece = main_blob(mask, mask, 1)  # since no finger divides it
            cuts[at] = Cut.of(in_one_piece if agreement > AGREES_WITH_CHANGE else bounds[at], bare)
    return cuts


def _cut_offline(view: View, change: Difference | None) -> Cut:
    if view.box is not None:
        return Cut.of(_outline_in_box(view, None))
    if change is not None:
        return Cut.of(change.mask, change.bare)
    return Cut.of(cut_from_plain(view.picture.image(), view.point))


def _outline_in_box(view: View, teacher: Teacher | None) -> np.ndarray:
    image = view.picture.image()
    return outline_in(image, np.asarray(view.box) * np.tile(image.shape[1::-1], 2), teacher)
