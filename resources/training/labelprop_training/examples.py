"""The spans that the networks learn from: generated ones, and excerpts of real clips."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from labelprop_core.labels.arrays import MAX_CLASS_ID, Labels, Picture
from labelprop_core.media import ArraySource
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.motion import Footage
from labelprop_core.motion.flow import pixel_grid, sample
from labelprop_core.motion.footage import fit_within
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import noise

from .clips import Clip, as_keyframe
from .collage import collage_scene


@dataclass(frozen=True, eq=False)
class Example:
    frames: list[Picture]
    truth: list[Labels]
    one_keyframe: bool

    def task(self) -> Task:
        last = len(self.frames) - 1
        keys, inferred = ([0], range(1, last + 1)) if self.one_keyframe else ([0, last], range(1, last))
        anchors = [Anchor(key, as_keyframe(self.truth[key])) for key in keys]
        return Task(Footage(ArraySource(self.frames)), inferred, anchors, Control())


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
        if random.random() < 0.8:
            frames = _filmed(random, frames, dusk=random.random() < 0.25)
        if random.random() < 0.5:
            wobble = random.uniform(0.3, 1.3)
            truth = [_roughly_painted(random, labels, wobble) for labels in truth]
        if seed % 2 == 0:
            frames, truth = _with_unseen_things(seed, frames, truth)
        order = random.choice([1, -1])
        yield Example(frames[::order], truth[::order], random.random() < 0.3)


def excerpts(clip: Clip, count: int, unchanged: bool = False) -> Iterator[Example]:
    """Stretches at other gaps, speeds, sizes and light, forward and backward, with one keyframe or two.

    With `unchanged`, size and light stay as they are, so that the stretches share their pictures' cached features.
    """
    random = np.random.default_rng(zlib.crc32(clip.name.encode()))
    for number in range(count):
        stride = [1, 1, 2, 1, 4, 1, 2, 8][number % 8]
        stride = max(1, min(stride, clip.gap // 2))
        reach = min(clip.gap * random.uniform(0.7, 1.6), len(clip.source) - 1)
        steps = max(2, int(reach / stride))
        first = random.integers(len(clip.source) - steps * stride)
        indices = range(first, first + steps * stride + 1, stride)[:: random.choice([1, -1])]
        size = (
            clip.source.size
            if unchanged or number % 4 == 0
            else fit_within(clip.source.size, int(random.uniform(130e3, 260e3)))
        )
        frames = [cv2.resize(clip.source[index], size[::-1], interpolation=cv2.INTER_AREA) for index in indices]
        truth = [cv2.resize(clip.truth(index), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for index in indices]
        if number % 5 == 2 and not unchanged:
            frames = _filmed(random, frames, dusk=True)
        if number % 3 == 2 and not unchanged and (clip.background is None or number == 5):
            frames, truth = _with_unseen_things(number + int(first), frames, truth)
        yield Example(frames, truth, number % 4 == 1)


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
            frames[index][outline], truth[index][outline] = np.roll(look, shift, (1, 0))[outline], MAX_CLASS_ID
    return frames, truth


def _filmed(random: np.random.Generator, frames: list[Picture], dusk: bool) -> list[Picture]:
    """Add a camera's softness, drifting exposure, noise and compression."""
    gamma, gain = (random.uniform(1.2, 1.8), random.uniform(0.25, 0.6)) if dusk else (1, 1)
    exposure = gain * np.exp(np.cumsum(random.normal(0, random.choice([0.002, 0.02]), len(frames))))
    softness, grain, quality = random.uniform(0.3, 1), random.uniform(0, 3), int(random.uniform(60, 96))
    filmed = []
    for frame, brightness in zip(frames, exposure, strict=True):
        light = (255 * brightness * (np.arange(256) / 255) ** gamma).astype(np.float32)
        exposed = cv2.GaussianBlur(light[frame], (0, 0), softness) + grain * noise(random, frame.shape[:2], 1.3, 3)
        packed = cv2.imencode(".jpg", np.clip(exposed, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        filmed.append(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return filmed


def _roughly_painted(random: np.random.Generator, labels: Labels, wobble: float) -> Labels:
    return sample(
        labels, pixel_grid(labels.shape) + np.float32(wobble) * noise(random, labels.shape, 14, 2), nearest=True
    )
