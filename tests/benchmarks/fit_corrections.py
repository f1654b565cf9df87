"""Fit the two networks of touch-ups and their spread, on generated scenes and on clips with true masks.

python -m tests.benchmarks.fit_corrections CLIP [CLIP ...]
"""

import argparse
import warnings
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from labelprop_core.arrays import VOID
from labelprop_core.graphcut import judge, touch_up
from labelprop_core.graphcut.carried import origins
from labelprop_core.graphcut.spreading import NEAR_REGION, REACH, corrections_between
from labelprop_core.graphcut.stroke_evidence import distance_from, stroke_evidence
from labelprop_core.graphcut.touchup import nearby_groups, views_of
from labelprop_core.scenes import street_scene
from tests.benchmarks import annotator
from tests.benchmarks.stretches import Stretch

WEIGHTS = Path(str(files("labelprop_resources") / judge.WEIGHTS))
SCENES = 3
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
    return judge.table(evidence, picked).T, truth.take(picked) == class_id


def stroke_examples(stretch, results, random):
    for index, strokes in corrections(stretch, results, random, 10):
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
    for index, strokes in corrections(stretch, results, random, 4):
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


def fit(network, cases):
    evidence, truth = map(np.concatenate, zip(*cases, strict=True))
    scaler = StandardScaler().fit(evidence)
    model = MLPClassifier((32, 16), alpha=0.1, batch_size=512, learning_rate_init=0.002, max_iter=15, random_state=0)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        model.fit(scaler.transform(evidence), truth)
    model.coefs_[0] /= scaler.scale_[:, None]
    model.intercepts_[0] -= scaler.mean_ @ model.coefs_[0]
    weights = dict(np.load(WEIGHTS)) if WEIGHTS.exists() else {}
    for layer, (matrix, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        weights |= {f"{network}-matrix{layer}": matrix.T, f"{network}-bias{layer}": bias}
    np.savez(WEIGHTS, **weights)
    judge.weights.cache_clear()
    print(f"{network}: {len(truth)} pixels, loss {model.loss_:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    random = np.random.default_rng(0)
    propagated = list(runs([Stretch.read(folder) for folder in parser.parse_args().clips], random))
    for network, cases in (("stroke", stroke_examples), ("spread", spread_examples)):
        fit(network, [case for stretch, results in propagated for case in cases(stretch, results, random)])


if __name__ == "__main__":
    main()
