"""Fit the two networks of touch-ups and their spread, on generated scenes and on clips with true masks.

python -m tests.benchmarks.fit_corrections CLIP[@FIRST] ...

`@FIRST` leaves out the clip's frames before that one, so that they can be scored fairly.
"""

import argparse
from functools import reduce
from itertools import chain, islice
from pathlib import Path

import numpy as np
from labelprop_core.methods.strokes.spreading import NEAR_REGION, REACH, corrections_between
from skimage.measure import label

from labelprop_core.features.perceptron import Perceptron
from labelprop_core.labels.arrays import VOID, ids_in
from labelprop_core.labels.result import FrameResult
from labelprop_core.methods.fused.stage_classifiers import weights_path
from labelprop_core.methods.strokes.carried import origins
from labelprop_core.motion.flow import pixel_grid, sample
from labelprop_core.paint import judge
from labelprop_core.paint.stroke_evidence import distance_from, stroke_evidence
from labelprop_core.paint.touchup import nearby_groups, touch_up, views_of
from labelprop_core.runtime.parallel import one_blas_thread, parallel_map
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import Card, draw, noise, textured
from tests.benchmarks.stretches import Stretch

from . import annotator

SCENES = 3
PLAIN_RUNS = 40
STILLS_GAP = 2  # clips with keyframes this close are too jumpy to propagate
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
PIXELS_A_CASE = 400


def some_things(truth, random):
    """A mask of some of a frame's small or thin things."""
    parts = label(truth.astype(np.int32) + 1)
    areas = np.bincount(parts.ravel())
    return ((areas < truth.size / 150) & (random.random(len(areas)) < 0.5))[parts]


def propagated_runs(clip, random):
    """Real propagations: between two keyframes, with classes or things left out of those, and from one."""
    length = max(clip.gap, min(2 * clip.gap, 20), 12) + 1
    stretch, later, ends = clip.part(0, length), clip.part(length - 1, length), (0, length - 1)
    yield stretch, stretch.propagated({index: stretch.keyframe(index) for index in ends})
    _, *others = np.argsort(-np.bincount(stretch.keyframe(0).ravel()))
    present = [class_id for class_id in others if (stretch.truth[0] == class_id).any()]
    left_out = random.permutation(present)[: len(present) // 3 + 1]
    yield stretch, stretch.propagated({i: stretch.keyframe(i, np.isin(stretch.truth[i], left_out)) for i in ends})
    for keys in (ends, ends[:1], ends[1:]) if len(present) > 2 else ():
        yield stretch, stretch.propagated({i: stretch.keyframe(i, some_things(stretch.truth[i], random)) for i in keys})
    if len(later.frames) == length:
        yield later, later.propagated({0: later.keyframe(0)})


def wobbled(masks, random):
    """Masks whose boundaries stray by a few pixels, as people's do: partly in every frame, partly in one."""
    size, stray = masks[0].shape, random.uniform(0.7, 2.2)
    lasting = noise(random, size, random.uniform(15, 60), 2)
    return [
        sample(mask, pixel_grid(size) + stray * (lasting + 0.8 * noise(random, size, 30, 2)), nearest=True)
        for mask in masks
    ]


def imitated_run(stretch, random):
    """Results that are made from the truth, with stray boundaries and without some small or thin things."""
    masks = [stretch.keyframe(index, some_things(truth, random)) for index, truth in enumerate(stretch.truth)]
    results = {}
    for index, labels in enumerate(wobbled(masks, random)):
        near = [np.roll(labels, shift, axis) for shift in (-2, -1, 1, 2) for axis in (0, 1)]
        rival = reduce(lambda rival, other: np.where(other != labels, other, rival), near, labels)
        second = np.uint8(25) * np.sum([other != labels for other in near], 0, np.uint8).clip(0, 4)
        results[index] = FrameResult(index, np.stack([labels, rival]), np.stack([253 - second, second]))
    return stretch, results


def plain_run(random):
    """Plain shapes in motion, with confident results that lack or misplace them, as when keyframes never show them."""
    height = int(random.uniform(9, 21) ** 2)
    size = (height, int(height * random.uniform(1, 1.8)))
    roughness = random.choice([0, 1, 3, 7])
    shapes = [_shape(random, size, random.integers(1, 5), roughness) for _ in range(random.integers(2, 6))]
    ground = textured(random, (128, 128), random.uniform(30, 220, 3), roughness)
    cards = [Card(0, ground, lambda _: _SQUARE * size[1] * 1.1), *shapes]
    pictures, truth = zip(*(draw(cards, frame, size) for frame in range(9)), strict=True)
    grain, level = random.uniform(0, 5), random.choice([random.integers(130, 256), 255, 250])
    pictures = [np.clip(each + random.normal(0, grain, each.shape), 0, 255).astype(np.uint8) for each in pictures]
    kept = [shape for shape in shapes if random.random() < 0.4]
    results = {}
    for index in range(len(truth)):
        labels = draw([cards[0], *kept], index + 6, size)[1]
        levels = np.stack([np.full(size, part, np.uint8) for part in (level, (255 - level) // 2)])
        results[index] = FrameResult(index, np.stack([labels, np.full_like(labels, 9)]), levels)
    return Stretch("plain", pictures, truth, 8), results


def _shape(random, size, class_id, roughness):
    colour = random.uniform(20, 235, 3)
    texture = textured(random, (128, 128), colour, roughness)
    outline = noise(random, (128, 128), 50)[..., 0] * random.uniform(0, 10)
    texture[..., 3] = 255 * (np.linalg.norm(np.indices((128, 128)) - 64, random.choice([2, 20]), axis=0) + outline < 52)
    corners = (_SQUARE * random.uniform(0.1, 0.5) * random.uniform(0.6, 1.2, 2) * size[0]) + random.random(2) * size[
        ::-1
    ]
    velocity = random.normal(0, 0.012, 2) * size[0]
    return Card(class_id, texture, lambda frame: corners + frame * velocity)


def all_runs(clips, random):
    """Stretches with their results. One that is listed several times gets more strokes."""
    runs = [plain_run(random) for _ in range(PLAIN_RUNS)]
    for seed in range(SCENES):
        scene = street_scene(21, seed=seed, pace=1 + seed)
        runs += propagated_runs(Stretch("generated", scene.frames, scene.truth, 20), random)
    runs += [(stretch.with_truth(wobbled(stretch.truth, random)), results) for stretch, results in runs]
    for clip in clips:
        if clip.gap <= STILLS_GAP:
            runs += [imitated_run(clip, random) for _ in range(4)]
            continue
        usual, *unusual = propagated_runs(clip, random)
        stretch, results = usual
        sloppy = stretch.with_truth(wobbled(stretch.truth, random)), results
        many_classes = len(ids_in(stretch.keyframe(0))) > 2
        runs += [usual] * (5 if many_classes else 2) + [*unusual, sloppy, imitated_run(stretch.part(0, 12), random)]
    return runs


def corrections(stretch, results, random, frames):
    """Frames of a run, each with strokes in and around its largest wrong regions."""
    for index in random.permutation(np.arange(1, len(results) - 1))[:frames].tolist():
        truth = stretch.truth[index]
        regions = annotator.wrong_regions(results[index].labels, truth, 5)
        # People also draw down the whole of a thing that is partly right, or that only looks doubtful.
        regions += [annotator.thing_around(region, truth, random) for region in regions if random.random() < 0.35]
        regions += annotator.largest_regions(truth, truth == random.choice(np.setdiff1d(ids_in(truth), VOID)), 2)[-1:]
        styles = random.choice([annotator.careful_stroke, annotator.rough_stroke], len(regions))
        strokes = [
            stroke for style, region in zip(styles, regions, strict=True) if (stroke := style(region, random)).any()
        ]
        strokes += annotator.traced_things(truth, random, 2)
        if strokes:
            yield index, strokes


def examples(evidence, truth, class_id, odds, random):
    """Some pixels' evidence and truth. The odds of picking one depend on evidence alone, which keeps the fit honest."""
    totals = (odds * (truth != VOID)).ravel().cumsum(dtype=float)
    picked = np.unique(np.searchsorted(totals, random.uniform(0, totals[-1], PIXELS_A_CASE)))
    return judge.table(evidence, picked).T, truth.take(picked) == class_id


def stroke_examples(stretch, results, random):
    for index, strokes in corrections(stretch, results, random, len(results) // 3):
        truth, result = stretch.truth[index], results[index]
        for stroke in strokes:
            class_id = int(truth[stroke][0])
            rivals = np.any(strokes, axis=0) & (truth != class_id) & (random.random() < 0.5)
            group = max(nearby_groups(stroke), key=np.count_nonzero)
            *_, view = islice(views_of(stretch.frames[index], group), random.geometric(0.8))
            seeds, seen = view.cover(group), view.result(result)
            evidence = stroke_evidence(view, seen, class_id, seeds, view.cover(rivals), class_id not in result.labels)
            odds = np.where(seen.labels == class_id, 0.25, 1) / (distance_from(seeds) + 2) ** 1.5
            yield examples(evidence, view.pick(truth), class_id, odds, random)


def spread_examples(stretch, results, random):
    for index, strokes in corrections(stretch, results, random, len(results) // 9 * (stretch.gap > STILLS_GAP)):
        paint = annotator.paint(stretch.truth[index], strokes)
        before = results[index]
        after = touch_up(stretch.frames[index], before, paint)
        made = corrections_between(stretch.footage, before, after, np.intersect1d(paint, before.labels).tolist())
        for side in (range(index + 1, len(results) - 1)[:REACH], range(index - 1, 0, -1)[:REACH]):
            for steps, (other, origin) in enumerate(zip(side, origins(stretch.footage, index, side), strict=True), 1):
                for correction in made:
                    if random.random() < steps**-0.6 and (view := correction.view_in(stretch.frames[other], origin)):
                        seen = view.result(results[other])
                        evidence, landed, _ = correction.evidence(view, seen, origin, steps)
                        away = distance_from(landed)
                        odds = np.where(seen.labels == correction.class_id, 0.25, 1) * (away < NEAR_REGION) / (away + 3)
                        rows, right = examples(
                            evidence, view.pick(stretch.truth[other]), correction.class_id, odds, random
                        )
                        yield rows[::2], right[::2]


def fit(name, cases, random):
    evidence, truth = map(np.concatenate, zip(*cases, strict=True))
    mean, spread = evidence.mean(0, dtype=float), evidence.std(0, dtype=float) + 1e-3
    scaled = np.ascontiguousarray((evidence - mean) / spread, np.float32)

    def batch():
        picked = random.integers(len(truth), size=512)
        return scaled[picked].T, truth[picked].astype(int)

    network = Perceptron.untrained((len(mean), 48, 16, 2), random)
    network.train(batch, steps=8000, rate=0.003, decay=0.05)
    network.absorb_scaling(mean, spread)
    np.savez(weights_path(name), widths=network.widths, parameters=network.parameters)
    print(f"{name}: {len(truth)} pixels, {np.mean(network.logits(evidence.T).argmax(0) == truth):.1%} right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*")
    random = np.random.default_rng(0)
    named = (clip.partition("@") for clip in parser.parse_args().clips)
    runs = all_runs([Stretch.read(Path(folder)).part(int(first or 0), 50) for folder, _, first in named], random)
    for name, cases in (("stroke", stroke_examples), ("spread", spread_examples)):
        seeded = [(*run, np.random.default_rng(number)) for number, run in enumerate(runs)]
        gathered = parallel_map(lambda arguments: list(cases(*arguments)), seeded)  # noqa: B023
        fit(name, list(chain.from_iterable(gathered)), random)


if __name__ == "__main__":
    with one_blas_thread():
        main()
