import numpy as np
import pytest

from tck.config import Config
from tck.config.sections import AugmentConfig
from tck.training.augment import augment
from tck.training.losses import DIFFERENT, SAME
from tck.training.objectives import objective_for
from tck.training.pipeline import batches
from tck.training.sampling import FAR, NEAR
from tck.training.trainer import siamese_batches

OFF = dict.fromkeys(AugmentConfig.model_fields, False)
CONVNET = {"kind": "convnet"}


@pytest.fixture
def footage(examples_of):
    def make(seed):
        lengths = np.random.default_rng(seed).integers(1, 60, 8).tolist()
        return np.repeat(np.arange(10), [1, 1, *lengths]), examples_of([0, 1], lengths)

    return make


def sampler_for(examples, spread, config):
    return objective_for(examples, config).sampler(spread)


def pairs_of(sampler, draw):
    return draw.indices[sampler.shape.labelled :][: 2 * sampler.shape.pairs].reshape(2, -1)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("preset", "spread", "reach"), [("paper", False, 1), ("default", False, NEAR), ("default", True, FAR)]
)
def test_a_pair_is_two_frames_of_one_track(footage, seed, preset, spread, reach):
    track, examples = footage(seed)
    sampler = sampler_for(examples, examples.given[:, 0] if spread else None, Config.load(preset=preset))
    first, second = pairs_of(sampler, sampler.draw(np.random.default_rng(seed)))
    assert (track[first] == track[second]).all()
    assert np.abs(first - second).min() >= 1
    assert reach / 3 < np.abs(first - second).max() <= reach


def test_frames_of_one_thing_are_never_pushed_apart(footage):
    track, examples = footage(0)
    labels = np.where(track < 8, track % 2, -1)
    draw = sampler_for(examples, labels, Config()).draw(np.random.default_rng(0))
    tracks = track[draw.indices]
    known = draw.labels[:, None] >= 0
    assert (draw.relation[tracks[:, None] == tracks] != DIFFERENT).all()
    assert (
        draw.relation[known & (draw.labels[:, None] == draw.labels) & ~np.eye(len(tracks), dtype=bool)] == SAME
    ).all()
    assert (draw.relation[known & known.T & (draw.labels[:, None] != draw.labels)] == DIFFERENT).all()


def test_photos_take_more_of_a_batch_when_the_footage_is_of_other_things(footage):
    track, examples = footage(0)
    reached, unreached = (
        sampler_for(examples, labels, Config.load(network=CONVNET)).shape
        for labels in (track % 2, examples.given[:, 0])
    )
    assert (reached.labelled, reached.pairs, unreached.labelled, unreached.pairs) == (24, 36, 60, 18)
    assert sampler_for(examples, None, Config.load(network=CONVNET, gallery={"spread": False})).shape == unreached


def test_a_batch_depends_only_on_seed_step_and_worker(footage):
    _, examples = footage(0)
    sampler = sampler_for(examples, None, Config())

    def inputs(skip=0, **options):
        return next(iter(batches(siamese_batches(sampler, lambda indices, _: indices), 0, **options).skip(skip)))[
            "inputs"
        ].numpy()

    assert (inputs(skip=3) == inputs(first_step=3)).all()
    assert (inputs() != inputs(worker=1)).any()


def test_a_kind_of_augmentation_that_is_off_does_nothing():
    frames = np.full((64, 32, 32, 4), (200, 100, 50, 0), np.uint8)
    frames[:, 8:24, 4:14] = (20, 20, 20, 255)

    def changed(**on):
        return augment(frames, AugmentConfig(**{**OFF, **on}), np.random.default_rng(0))

    assert (changed() == frames[..., :3]).all()
    assert 20 < (changed(mirror=True)[:, 16, 8, 0] == 20).sum() < 44
    assert (changed(exposure=True, blur=True)[:, 16, 8, 0] < 50).all()
    assert (
        np.ptp(changed(exposure=True)[:, 16, 8], axis=1).max()
        == 0
        < np.ptp(changed(colour=True)[:, 16, 8], axis=1).max()
    )
    swapped = changed(backdrop=True)
    assert (swapped[:, 8:24, 4:14] == 20).all()
    assert (swapped[:, 0, 31] != (200, 100, 50)).any(axis=1).mean() > 0.3
