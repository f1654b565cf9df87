"""Fit the two networks of touch-ups and their spread, on generated scenes and on clips with true masks.

python -m tests.benchmarks.fit_corrections CLIP [CLIP ...]
"""

import argparse
from pathlib import Path

import numpy as np

from labelprop_core.arrays import VOID
from labelprop_core.graphcut import judge, touch_up
from labelprop_core.graphcut.carried import origins
from labelprop_core.graphcut.spreading import NEAR_REGION, REACH, corrections_between
from labelprop_core.graphcut.stroke_evidence import distance_from, stroke_evidence
from labelprop_core.graphcut.touchup import nearby_groups, views_of
from labelprop_core.methods.fused.judges import weights_path
from labelprop_core.methods.fused.perceptron import Perceptron
from labelprop_core.result import FrameResult
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import Card, draw, noise, textured
from tests.benchmarks import annotator
from tests.benchmarks.stretches import Stretch

SCENES = 3
PLAIN_RUNS = 80
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
PIXELS_A_CASE = 300


def runs(clips, random):
    """Propagations with natural errors, from one keyframe and two, and with things left out of the keyframes."""
    scenes = (street_scene(21, seed=seed, pace=1 + seed) for seed in range(SCENES))
    for clip in [*clips, *(Stretch("generated", scene.frames, scene.truth, 20) for scene in scenes)]:
        length = min(max(2 * clip.gap, 12), 20) + 1
        for start in range(0, len(clip.frames) - length + 1, length - 1)[:2]:
            stretch = clip.part(start, length)
            ends = [0] if start else [0, length - 1]
            yield stretch, stretch.propagated({index: stretch.keyframe(index) for index in ends})
            if not start:
                _, *others = np.argsort(-np.bincount(stretch.keyframe(0).ravel()))
                present = [class_id for class_id in others if (stretch.truth[0] == class_id).any()]
                left_out = random.permutation(present)[: len(present) // 3 + 1]
                keyframes = {index: stretch.keyframe(index, np.isin(stretch.truth[index], left_out)) for index in ends}
                yield stretch, stretch.propagated(keyframes)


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


def corrections(stretch, results, random, frames):
    """Frames of a run, each with strokes in its largest wrong regions."""
    for index in random.permutation(np.arange(1, len(results) - 1))[:frames].tolist():
        regions = annotator.wrong_regions(results[index].labels, stretch.truth[index], 5)
        styles = random.choice([annotator.careful_stroke, annotator.rough_stroke], len(regions))
        strokes = [
            stroke for style, region in zip(styles, regions, strict=True) if (stroke := style(region, random)).any()
        ]
        if strokes:
            yield index, strokes


def examples(evidence, truth, class_id, odds, random):
    """Some pixels' evidence and truth. The odds of picking one depend on evidence alone, which keeps the fit honest."""
    totals = (odds * (truth != VOID)).ravel().cumsum(dtype=float)
    picked = np.unique(np.searchsorted(totals, random.uniform(0, totals[-1], PIXELS_A_CASE)))
    return judge.table(evidence, picked), truth.take(picked) == class_id


def stroke_examples(stretch, results, random):
    for index, strokes in corrections(stretch, results, random, len(results) // 2 - 2):
        truth, result = stretch.truth[index], results[index]
        for stroke in strokes:
            class_id = int(truth[stroke][0])
            rivals = np.any(strokes, axis=0) & (truth != class_id) & (random.random() < 0.5)
            views = list(views_of(stretch.frames[index], next(nearby_groups(stroke))))
            view = views[min(random.geometric(0.75), len(views)) - 1]
            seeds, seen = view.cover(stroke), view.result(result)
            evidence = stroke_evidence(view, seen, class_id, seeds, view.cover(rivals), class_id not in result.labels)
            odds = np.where(seen.labels == class_id, 0.25, 1) / (distance_from(seeds) + 4) ** 1.5
            yield examples(evidence, view.pick(truth), class_id, odds, random)


def spread_examples(stretch, results, random):
    for index, strokes in corrections(stretch, results, random, len(results) // 5):
        paint = annotator.paint(stretch.truth[index], strokes)
        before = results[index]
        after = touch_up(stretch.frames[index], before, paint)
        made = corrections_between(stretch.footage, before, after, np.intersect1d(paint, before.labels).tolist())
        for side in (range(index + 1, len(results) - 1)[:REACH], range(index - 1, 0, -1)[:REACH]):
            for steps, (other, origin) in enumerate(zip(side, origins(stretch.footage, index, side), strict=True), 1):
                for correction in made:
                    if random.random() < steps**-0.6 and (view := correction.view_in(stretch.frames[other], origin)):
                        seen = view.result(results[other])
                        evidence, landed = correction.evidence(view, seen, origin, steps)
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
        return scaled[picked], truth[picked].astype(int)

    network = Perceptron.untrained((len(mean), 32, 16, 2), random)
    network.train(batch, steps=8000, rate=0.003, decay=0.05)
    network.absorb_scaling(mean, spread)
    np.savez(weights_path(name), widths=network.widths, parameters=network.parameters)
    print(f"{name}: {len(truth)} pixels, {np.mean(network.logits(evidence).argmax(1) == truth):.1%} right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    random = np.random.default_rng(0)
    propagated = list(runs([Stretch.read(folder) for folder in parser.parse_args().clips], random))
    propagated += [plain_run(random) for _ in range(PLAIN_RUNS)]
    for name, cases in (("stroke", stroke_examples), ("spread", spread_examples)):
        fit(name, [case for stretch, results in propagated for case in cases(stretch, results, random)], random)


if __name__ == "__main__":
    main()
