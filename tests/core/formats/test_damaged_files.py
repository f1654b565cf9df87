"""Damage that once escaped as something other than a clear message. `tests/benchmarks/fuzz.py` looks for more."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from labelprop_core import Control, LabelPropError
from labelprop_core.batch.listing import read_jobs
from labelprop_core.batch.resuming import EarlierExport
from labelprop_core.batch.settings import ClipJob
from labelprop_core.formats import ExportOptions, export, read_classes, read_drafts, read_work
from labelprop_core.labellers import load_labeller
from tests.labelled import KnownLabelling, KnownObjects
from tests.networks import write_labeller

LABELLING = KnownLabelling()


@pytest.mark.parametrize(
    ("part", "key", "value", "message"),
    [
        ("frames", "name", 77, "matches no frame"),
        ("frames", "state", "final", "not valid as a manifest"),
        ("frames", "expected_error", 2, "from 0 to 1"),
        ("classes", "id", 10**6, "not between 0 and"),
        ("classes", "colour", [1], "not a colour"),
        ("objects", "class", "x", "not valid as a manifest"),
        ("objects", "class", 99, "class that is not listed"),
    ],
)
def test_a_wrong_value_in_a_manifest_is_refused(tmp_path, part, key, value, message):
    export(KnownObjects(), tmp_path)
    content = json.loads((tmp_path / "manifest.json").read_text())
    content[part][1][key] = value
    (tmp_path / "manifest.json").write_text(json.dumps(content))
    with pytest.raises(LabelPropError, match=message):
        read_work(tmp_path, LABELLING.source)


@pytest.mark.parametrize("place", [slice(70, 90), slice(-6, -2)], ids=["data", "directory"])
def test_a_batch_finds_damaged_arrays_in_an_earlier_export(tmp_path, place):
    export(LABELLING, tmp_path, options=ExportOptions(probabilities=True))
    data = bytearray((tmp_path / "probabilities/00001.npz").read_bytes())
    data[place] = b"\x7f" * len(data[place])
    (tmp_path / "probabilities/00001.npz").write_bytes(data)
    assert EarlierExport.in_folder(tmp_path, Control()).damaged == ["probabilities/00001.npz"]


def test_a_damaged_lzma_archive_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.json", "[]" * 99)
    data = (tmp_path / "a.zip").read_bytes()
    (tmp_path / "a.zip").write_bytes(data[:40] + b"\xff" * 8 + data[48:])
    with pytest.raises(LabelPropError, match="cannot be read"):
        read_work(tmp_path / "a.zip", LABELLING.source)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ('<box label="a" xtl="1" ytl="1" xbr="inf" ybr="9"/>', "not valid CVAT XML"),
        (f'<polygon label="a" points="{"0,0;400,400;" * 99}"/>', "outline is longer"),
    ],
    ids=["infinite", "endless"],
)
def test_a_shape_that_cannot_be_drawn_is_refused(tmp_path, shape, message):
    (tmp_path / "a.xml").write_text(f'<annotations><image name="0.png">{shape}</image></annotations>')
    with pytest.raises(LabelPropError, match=message):
        read_work(tmp_path, LABELLING.source)


def test_yaml_that_would_grow_without_end_is_refused(tmp_path):
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 16))]
    (tmp_path / "a.yaml").write_text("\n".join([*lines, "names: [a]", "label_mapping: {1: *a15}"]))
    with pytest.raises(LabelPropError, match="limit of 8 aliases"):
        read_classes(tmp_path / "a.yaml")


def test_an_array_that_claims_to_be_huge_is_refused_by_its_header(tmp_path):
    with (tmp_path / "0.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (3, 10**6, 10**6)})
    with pytest.raises(LabelPropError, match="holds 1 to 268,435,456 values"):
        read_drafts(tmp_path, LABELLING.source)


def test_a_source_whose_name_is_too_long_is_left_to_fail_on_its_own(tmp_path):
    (tmp_path / "clips.csv").write_text(f"source,keyframes\n{'a' * 300},k\nb.mp4,k\n")
    jobs = read_jobs(tmp_path / "clips.csv", ClipJob(Path(), None, tmp_path))
    assert [job.out.name for job in jobs] == ["a" * 300, "b"]


def test_a_network_whose_names_are_not_text_is_refused(tmp_path):
    path = write_labeller(tmp_path / "m.onnx")
    path.write_bytes(path.read_bytes().replace(b"height", b"hei\xb8ht"))
    with pytest.raises(LabelPropError, match="not an ONNX model that can be run"):
        load_labeller(path)


def test_a_name_is_one_class_however_its_accents_are_stored(tmp_path):
    shapes = [{"label": name, "points": [[0, 0], [9, 0], [9, 9]]} for name in ("v\u00e9lo", "ve\u0301lo")]
    (tmp_path / "0.json").write_text(json.dumps({"shapes": shapes}))
    with read_work(tmp_path, LABELLING.source) as work:
        assert [each.name for each in work.classes] == ["v\u00e9lo"]


def test_cuts_in_json_may_be_written_with_a_point(tmp_path):
    (tmp_path / "clips.json").write_text('[{"Source": "a.mp4", "Labeler": "m.onnx", "cuts": [120.0, 480]}]')
    (job,) = read_jobs(tmp_path / "clips.json", ClipJob(Path(), None, tmp_path))
    assert (job.cuts, job.labeller) == ((120, 480), tmp_path / "m.onnx")
