import json

import numpy as np
from PIL import Image

from labelprop_core.methods.fused.stage_classifiers import classifiers_from, load_networks
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.scenes import street_scene
from labelprop_training.__main__ import main
from labelprop_training.examples import Example


def test_fitting_on_one_scene_labels_another(tmp_path):
    scene, clip = street_scene(frames=7, size=(72, 128), seed=5, pace=3), tmp_path / "clips" / "drive"
    for kind, pictures in (("frames", scene.frames), ("labels", np.uint8(scene.truth))):
        (clip / kind).mkdir(parents=True)
        for index, picture in enumerate(pictures):
            Image.fromarray(picture).save(clip / kind / f"{index:05}.png")
    (clip / "clip.json").write_text(json.dumps({"group": "driving", "gap": 4}))
    out = tmp_path / "weights.npz"
    main(["--clips", str(clip.parent), "--scenes", "1", "--excerpts", "4", "--steps", "800", "--out", str(out)])

    other = street_scene(frames=5, size=(72, 128), pace=3)
    task = Example(other.frames, other.truth, one_keyframe=False).task()
    for result in fuse(task, classifiers_from(load_networks(out))):
        assert (result.labels == other.truth[result.index]).mean() > 0.94
