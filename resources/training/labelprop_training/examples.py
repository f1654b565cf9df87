"""The footage that the networks learn from: generated scenes, excerpts of real clips, and pans over still pictures."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from labelprop_core.labels.arrays import MAX_CLASS_ID, VOID, Labels, Picture, Size, Strokes, ids_in
from labelprop_core.media import ArraySource
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.motion import Footage
from labelprop_core.motion.flow import pixel_grid, sample
from labelprop_core.motion.footage import fit_within
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import noise

from . import annotator
from .camera import filmed, in_changing_light
from .clips import Clip, as_keyframe
from .collage import collage_scene

UNSEEN = MAX_CLASS_ID  # the class of things that no keyframe shows


@dataclass(frozen=True, eq=False)
class Example:
    """Frames with their truth, in which void is not scored."""

    frames: list[Picture]
    truth: list[Labels]
    one_keyframe: bool
    is_real: bool = False
    references: dict[int, Strokes] = field(default_factory=dict)  # on frames after those of the span

    @cached_property
    def source(self) -> ArraySource:
        return ArraySource(self.frames)

    def task(self) -> Task:
        last = len(self.frames) - 1 - len(self.references)
        keys, inferred = ([0], range(1, last + 1)) if self.one_keyframe else ([0, last], range(1, last))
        anchors = [Anchor(key, as_keyframe(self.truth[key])) for key in keys]
        return Task(Footage(self.source), inferred, anchors, Control(), references=self.references)


def all_examples(clips: Sequence[Clip], scenes: int, count: int) -> list[Example]:
    """So many generated scenes, and `count` examples of each clip."""
    examples = list(generated_examples(scenes))
    for clip in clips:
        examples += pans(clip, count) if clip.group == "stills" else excerpts(clip, count)
    order = np.random.default_rng(0).permutation(len(examples))
    examples = [examples[place] for place in order]
    return examples + [_with_hidden_cut(*examples[place : place + 2]) for place in range(0, len(examples) - 1, 28)]


def generated_examples(count: int) -> Iterator[Example]:
    for seed in range(count):
        random = np.random.default_rng([1, seed])
        length = 61 if seed % 24 == 7 else int(random.choice([3, 6, 11, 16, 22]))
        if seed % 5 == 0:
            pace = random.choice([1, 2, 4]) * 20 / length
            scene = street_scene(length, (270, 400), seed + 1, pace)  # seed 0 is the demo's and the tests'
        else:
            scene = collage_scene(length, (270, 400), seed)
        frames, truth = scene.frames, scene.truth
        if random.random() < 0.4:
            frames = in_changing_light(random, frames)
        if random.random() < 0.8:
            frames = filmed(random, frames, dusk=random.random() < 0.25)
        if random.random() < 0.5:
            wobble = random.uniform(0.3, 1.3)
            truth = [_roughly_painted(random, labels, wobble) for labels in truth]
        if seed % 2 == 0:
            frames, truth = _with_unseen_things(seed, frames, truth)
        order = random.choice([1, -1])
        example = Example(frames[::order], truth[::order], random.random() < 0.3)
        middle = len(frames) // 2
        yield _with_reference(random, example, frames[middle], truth[middle]) if seed % 8 == 2 else example


def excerpts(clip: Clip, count: int) -> Iterator[Example]:
    """Stretches at other gaps, speeds, sizes and light, forward and backward, with one keyframe or two."""
    random = np.random.default_rng(zlib.crc32(clip.name.encode()))
    for number in range(count):
        stride = [1, 1, 2, 1, 4, 1, 2, 8, 3, 1][number % 10]
        stride = max(1, min(stride, clip.gap // 2))
        reach = min(clip.gap * random.uniform(0.7, 1.6) * (1 + (number % 4 == 1)), len(clip.source) - 1)
        steps = max(2, int(reach / stride))
        first = random.integers(len(clip.source) - steps * stride)
        indices = range(first, first + steps * stride + 1, stride)[:: random.choice([1, -1])]
        size = clip.source.size if number % 4 == 0 else fit_within(clip.source.size, 200_000)
        frames, truth = map(list, zip(*(_resized(clip.source[i], clip.truth(i), size) for i in indices), strict=True))
        if number % 10 in (1, 3, 6):
            frames = in_changing_light(random, frames)
        if number % 5 == 2:
            frames = filmed(random, frames, dusk=True)
        if number % 3 == 2 and (clip.background is None or number == 5):
            frames, truth = _with_unseen_things(number + int(first), frames, truth)
        example = Example(frames, truth, number % 4 == 1, is_real=True)
        for _ in range(random.integers(3) if clip.background is None else 0):
            other = int(np.clip(indices[-1] + indices.step * random.integers(3, 20), 0, len(clip.source) - 1))
            example = _with_reference(random, example, *_resized(clip.source[other], clip.truth(other), size))
        yield example


def pans(clip: Clip, count: int) -> Iterator[Example]:
    """A camera that pans and zooms over still pictures. In every second one, a few classes stand against the rest."""
    for number in range(count):
        random = np.random.default_rng([3, number])
        index, length = number * 7 % len(clip.source), int(random.integers(8, 20))
        picture, labels = clip.source[index], clip.truth(index)
        if number % 2:
            areas = np.bincount(labels[labels != VOID])
            small = np.flatnonzero((areas > 0.01 * labels.size) & (areas < 0.2 * labels.size))
            labels = np.where(np.isin(labels, [VOID, *random.permutation(small)[:2]]), labels, np.uint16(999))
        size, extent = fit_within(labels.shape, 130_000), np.array(labels.shape[::-1])
        widths = random.uniform(0.5, 0.8, 2)
        corners = np.array([(0, random.random()), (1, random.random())])[:: random.choice([1, -1])]
        frames, truth = [], []
        for time in np.linspace(0, 1, length):
            width, corner = np.interp(time, (0, 1), widths), corners[0] + time * (corners[1] - corners[0])
            places = (extent * (pixel_grid(size) / size[::-1] * width + corner * (1 - width))).astype(np.float32)
            frames.append(sample(picture, places))
            truth.append(sample(labels, places, nearest=True))
        yield Example(filmed(random, frames, dusk=False), truth, number % 4 < 2, is_real=True)


def _resized(picture: Picture, labels: Labels, size: Size) -> tuple[Picture, Labels]:
    return (
        cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA),
        cv2.resize(labels, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT),
    )


def _with_reference(random: np.random.Generator, example: Example, picture: Picture, truth: Labels) -> Example:
    """Add a frame that is painted or scribbled on, if it shows a class that the keyframes lack."""
    if np.isin(ids_in(truth), [VOID, *(i for anchor in example.task().anchors for i in ids_in(anchor.labels))]).all():
        return example
    paint = as_keyframe(truth) if random.random() < 0.6 else annotator.scribbles(truth, random, 1)
    references = {**example.references, len(example.frames): paint}
    return replace(example, frames=[*example.frames, picture], truth=[*example.truth, truth], references=references)


def _with_hidden_cut(example: Example, other: Example) -> Example:
    """Go on into unrelated footage, so that the networks learn that doubt must last."""
    size = fit_within(example.truth[0].shape, 110_000)
    frames, truth = map(list, zip(*map(_resized, example.frames[:3], example.truth, [size] * 3), strict=True))
    after = [cv2.resize(frame[::-1], size[::-1], interpolation=cv2.INTER_AREA) for frame in other.frames[:14]]
    frames += [cv2.addWeighted(frames[-1], 0.5, after[0], 0.5, 0), *after]
    truth += [np.full(size, VOID, np.uint16), *[np.full(size, UNSEEN, np.uint16)] * len(after)]
    return Example(frames, truth, one_keyframe=True, is_real=example.is_real)


def _with_unseen_things(seed: int, frames: list[Picture], truth: list[Labels]) -> tuple[list[Picture], list[Labels]]:
    """Add things of a class that neither end shows, so that the networks learn to error what they have not seen."""
    random, size = np.random.default_rng([2, seed]), truth[0].shape
    frames, truth = [frame.copy() for frame in frames], [labels.copy() for labels in truth]
    for _ in range(random.integers(1, 4)):
        # A turned and tinted component of the same footage has a camera's grain, and matches nothing.
        look = np.roll(frames[0], random.integers(size), (0, 1))[::-1] * random.uniform(0.4, 1.3, 3)
        look = np.clip(look + random.uniform(-30, 70, 3), 0, 255).astype(np.uint8)
        centre, half = random.uniform(0.1, 0.9, 2) * size[::-1], random.uniform(0.03, 0.14, 2) * min(size)
        speed, first = random.normal(0, random.choice([0.5, 5]), 2), random.integers(1, len(frames) // 2 + 1)
        for index in range(first, random.integers(first, len(frames) - 1) + 1):
            shift = np.rint(speed * (index - first)).astype(int)
            outline = cv2.ellipse(np.zeros(size, np.uint8), (tuple(centre + shift), tuple(2 * half), 0), 1, -1) > 0
            frames[index][outline], truth[index][outline] = np.roll(look, shift, (1, 0))[outline], UNSEEN
    return frames, truth


def _roughly_painted(random: np.random.Generator, labels: Labels, wobble: float) -> Labels:
    return sample(
        labels, pixel_grid(labels.shape) + np.float32(wobble) * noise(random, labels.shape, 14, 2), nearest=True
    )
