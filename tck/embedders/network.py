"""What the kinds share whose every weight is trained on the user's pictures."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, cast

from tck.embedders.embedder import Embedder

if TYPE_CHECKING:
    import keras

    from tck.config import ScratchConfig
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson
    from tck.training.teach import Taught


class Network(Embedder):
    @classmethod
    @abstractmethod
    def build(cls, config: "ScratchConfig", for_training: bool = False) -> "keras.Model":
        """Takes RGB from 0 to 255. `for_training` may give a twin with the same weights that trains faster."""

    @classmethod
    def finish(cls, encoder: "keras.Model", taught: "Taught", lesson: "Lesson") -> "keras.Model":
        """The network to save, from the one that was trained."""
        return encoder

    @classmethod
    def fit(cls, lesson: "Lesson") -> "Fitted":
        from tck.embedders.fitted import Fitted, probes_of
        from tck.embedders.reference import example_pictures
        from tck.heads.gallery import Gallery
        from tck.training.teach import run_in_batches, teach
        from tck.training.trainer import default_steps

        config = cast("ScratchConfig", lesson.config)
        examples = lesson.examples
        rows = lesson.examples.sample_rows
        frames = int(examples.is_frame.sum())
        steps = config.steps or default_steps(frames, len(examples) - frames, config.training.alternate)
        taught = teach(lesson, partial(cls.build, config, for_training=True), lesson.changed, lesson.plain, steps)
        encoder = cls.build(config)
        encoder.set_weights(taught.encoder.get_weights())
        network = cls.finish(encoder, taught, lesson)
        vectors = taught.vectors if network is encoder else run_in_batches(network, lesson.plain, rows)
        gallery = Gallery.enrol(taught.examples, vectors, config.gallery.per_class, *probes_of(network, lesson, rows))
        return Fitted(network, gallery, example_pictures(examples, lesson.size), taught.classifier, taught.curves)
