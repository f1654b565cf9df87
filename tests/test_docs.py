"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from labelprop_core import METHODS, neural
from labelprop_core.features.models import fetch
from labelprop_core.formats import FORMATS, PRESETS
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene
from tests.videos import write_images, write_video

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    scene = street_scene(frames=7, size=(64, 96))
    keyframes = {0: scene.truth[0], 6: scene.truth[6]}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    write_video("drive.mp4", scene.frames)
    write_images("keyframes", keyframes)
    if page.name == "neural.md":
        if not neural.is_installed():
            pytest.skip("needs the neural extra")
        (tmp_path / "models").mkdir()
        (tmp_path / "models" / "sam2.1-hiera-tiny").symlink_to(fetch(neural.SAM, Control()))
    names = {"frames": scene.frames, "keyframes": keyframes, "picture": street_scene(frames=1).frames[0]}
    for example in examples(page):
        exec(example, names)
    if "results" in names:
        assert sorted(result.index for result in names["results"]) == list(range(7))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    """Each link within the project, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_every_page_and_picture_is_linked():
    files = {file.resolve() for pattern in ("*.md", "images/*.png") for file in (ROOT / "docs").glob(pattern)}
    assert files - {file for page in PAGES for file, _ in links(page)} == set()


@pytest.mark.parametrize("names", [FORMATS, METHODS, PRESETS], ids=["formats", "methods", "presets"])
def test_the_manual_names_every_choice(names):
    text = "".join(prose(ROOT / "docs" / page) for page in ("formats.md", "methods.md"))
    assert [name for name in names if f"`{name}`" not in text] == []
