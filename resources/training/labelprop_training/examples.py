"""The footage that the networks learn from: generated scenes, excerpts of real clips, and pans over still pictures."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from labelprop_core.features.topk import borders
from labelprop_core.labels.arrays import MAX_CLASS_ID, VOID, Labels, Picture, Size, Strokes, ids_in
from labelprop_core.labels.result import FrameResult
from labelprop_core.media import ArraySource
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.motion import Footage
from labelprop_core.motion.flow import pixel_grid, sample
from labelprop_core.motion.footage import fit_within
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import noise, textured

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
    examples = [*generated_examples(scenes), *map(poles, range(scenes // 6))]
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


def poles(seed: int) -> Example:
    """Thin bars of little contrast, which outrun their background as near poles do."""
    random, (height, width) = np.random.default_rng([7, seed]), (200, 300)
    length, colour = int(random.integers(8, 20)), random.uniform(70, 180, 3)
    ground = textured(random, (height, width + 2 * length), colour, random.uniform(8, 30))[..., :3]
    pace, count = random.integers(3), random.integers(2, 6)
    starts, speeds = random.uniform(0.1, 0.9, count) * width, random.normal(0, 3.5, count)
    widths, leans = random.integers(1, 5, count), random.normal(0, 8, count)
    tint = (colour + random.choice([-1, 1]) * random.uniform(15, 55) + random.normal(0, 5, 3)).clip(0, 255)
    frames, truth = [], []
    for index in range(length):
        labels = np.zeros((height, width), np.uint16)
        for place, thickness, lean in zip(starts + index * speeds, widths, leans, strict=True):
            for row in range(25, height - 30):
                left = round(place + lean * row / height)
                labels[row, max(left, 0) : max(left + thickness, 0)] = 1
        frames.append(np.where(labels[..., None], tint, ground[:, pace * index :][:, :width]).astype(np.uint8))
        truth.append(labels)
    return Example(filmed(random, frames, dusk=False) if seed % 2 else frames, truth, seed % 3 != 2)


def regrouped(random: np.random.Generator, truth: list[Labels], against_rest: bool) -> list[Labels]:
    """With another class list: a few classes against all the rest, or classes merged at random."""
    areas = sum(np.bincount(labels.ravel(), minlength=VOID + 1) for labels in truth[::2]) / truth[0].size
    areas = np.asarray(areas)[:UNSEEN] / len(truth[::2])
    present, small = np.flatnonzero(areas), np.flatnonzero((areas > 0.01) & (areas < 0.2))
    table = np.arange(VOID + 1, dtype=np.uint16)
    if len(present) > 3 and against_rest and len(small):
        table[np.setdiff1d(present, random.permutation(small)[: random.integers(1, 3)])] = 999
    elif len(present) > 3:
        table[present] = random.choice(present, len(present))
    return [table[labels] for labels in truth]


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
        if number % 10 in (4, 9):
            truth = regrouped(random, truth, against_rest=True)
        if number % 3 == 2 and (clip.background is None or number == 5):
            frames, truth = _with_unseen_things(number + int(first), frames, truth)
        example = Example(frames, truth, number % 4 == 1, is_real=True)
        for _ in range(random.integers(3) if clip.background is None and number % 10 not in (4, 9) else 0):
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
            (labels,) = regrouped(random, [labels], against_rest=True)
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


def panoramas(clip: Clip, count: int) -> Iterator[Example]:
    """A camera that turns from one picture to another, until it shows nothing that it began with."""
    for number in range(count):
        random = np.random.default_rng([8, number, len(clip.source)])
        size, length = fit_within(clip.source.size, 130_000), int(random.integers(14, 22))
        one, other = (_resized(clip.source[i], clip.truth(i), size) for i in random.choice(len(clip.source), 2))
        picture, labels = np.hstack([one[0], other[0][:, ::-1]]), np.hstack([one[1], other[1][:, ::-1]])
        lefts = np.linspace(0, size[1], length, dtype=int)[:: random.choice([1, -1])]
        frames = [picture[:, left : left + size[1]].copy() for left in lefts]
        truth = [labels[:, left : left + size[1]].copy() for left in lefts]
        yield Example(filmed(random, frames, dusk=False), truth, one_keyframe=True, is_real=True)


def flawed_drafts(random: np.random.Generator, truth: Sequence[Labels]) -> list[FrameResult]:
    """As a labeller from other footage makes them: rough, without some small classes, and with others confused."""
    size, ids = truth[0].shape, np.setdiff1d(ids_in(np.array(truth)), [VOID])
    areas, confusions = np.bincount(truth[0].ravel(), minlength=VOID + 1), np.arange(VOID + 1, dtype=np.uint16)
    confusions[ids] = np.where(random.random(len(ids)) < 0.4, random.choice(ids, len(ids)), ids)
    missed = ids[(areas[ids] < 0.02 * truth[0].size) & (random.random(len(ids)) < 0.5)]
    field, sureness = noise(random, size, min(size) / 2)[..., 0] + random.normal(0, 0.5), random.uniform(0.8, 0.98)
    drafts = []
    for index, labels in enumerate(truth):
        lacking = np.isin(labels, missed)
        rough = _roughly_painted(random, as_keyframe(np.where(lacking & ~lacking.all(), VOID, labels)), 2)
        drafted = np.where(field > 0, confusions[rough], rough)
        doubt = cv2.blur(borders(drafted, 5) + np.float32(0.4) * (drafted != rough), (11, 11)).clip(0, 1)
        levels = 255 * sureness * (1 - 0.45 * doubt)
        drafts.append(FrameResult(index, drafted[None], levels.astype(np.uint8)[None]))
    return drafts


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
    """Add things of a class that neither end shows, so that the networks learn to doubt what they have not seen."""
    random, size = np.random.default_rng([2, seed]), truth[0].shape
    frames, truth = [frame.copy() for frame in frames], [labels.copy() for labels in truth]
    for _ in range(random.integers(1, 4)):
        # A turned and tinted piece of the same footage has a camera's grain, and matches nothing.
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
