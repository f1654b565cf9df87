from pathlib import Path

import pytest

from labelprop_core import LabelPropError
from labelprop_core.batch.listing import read_jobs
from labelprop_core.batch.settings import ClipJob


def read(tmp_path, text, name="clips.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return read_jobs(tmp_path / name, ClipJob(Path(), Path(), tmp_path / "out", classes="camvid11", cuts=()))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'source,keyframes,cuts,classes\nv/one.mp4,k/one,,\nv/two.mp4,k/two,"5,9",list.txt\n'),
        (
            "a.csv",
            "\ufeffClips;;\r\n\r\nKey Frames; SOURCE;Note;Cuts;Classes\r\n"
            "k\\one;v\\one.mp4;wet, dark\r\n;;;\r\n./k/two/;v/two.mp4;;5 9;list.txt\r\n",
        ),
        (
            "a.json",
            '[{"source": "v/one.mp4", "keyframes": "k/one", "cuts": []},'
            '{"source": "v/two.mp4", "keyframes": "k/two", "cuts": [5, 9], "classes": "list.txt", "name": null}]',
        ),
    ],
)
def test_paths_start_at_the_manifest_and_cells_override_the_defaults(tmp_path, name, text):
    assert read(tmp_path, text, name) == [
        ClipJob(tmp_path / "v/one.mp4", tmp_path / "k/one", tmp_path / "out/one", classes="camvid11", cuts=()),
        ClipJob(
            tmp_path / "v/two.mp4",
            tmp_path / "k/two",
            tmp_path / "out/two",
            None,
            str(tmp_path / "list.txt"),
            cuts=(5, 9),
        ),
    ]


def test_clips_of_one_name_are_told_apart_by_their_folders(tmp_path):
    jobs = read(tmp_path, "source,keyframes\nmon/a/clip.mp4,k\ntue/a/clip.mp4,k\ntue/b/clip.mp4,k\nother.mp4,k\n")
    assert [job.out.name for job in jobs] == ["mon-a-clip", "tue-a-clip", "b-clip", "other"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.mp4,keys\n", "no header row"),
        ("source,keyframes\n", "lists no clips"),
        ("source,keyframes\na.mp4,\n", "line 2 has no keyframes"),
        ("source,keyframes,method\na.mp4,k,magic\n", "line 2: there is no method"),
        ("source,keyframes,cuts\na.mp4,k,soon\n", "line 2: Cuts are"),
        ("source,keyframes,name\na.mp4,k,x\nb.mp4,k,X\n", "line 3: the name 'X' is taken"),
        ("source,keyframes,name\na.mp4,k,report.csv\n", "taken by the report"),
        ("source,keyframes,name\na.mp4,k,../up\n", "cannot be a folder's name"),
        ("source,keyframes,name\na.mp4,k,..\n", "cannot be a folder's name"),
    ],
)
def test_refusals_name_the_line(tmp_path, text, message):
    with pytest.raises(LabelPropError, match=message):
        read(tmp_path, text)
