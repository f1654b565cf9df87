"""A generated street with its end frames and their objects painted, shown in the window or propagated without one."""

from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core.runtime.control import Control
from labelprop_core.runtime.folders import data_folder

if TYPE_CHECKING:
    from labelprop_core.project import Project, Snapshot


def demo_project(control: Control) -> "Project":
    """The demo's project, with whatever was done to it in earlier runs."""
    from PIL import Image

    from labelprop_core.media import open_source
    from labelprop_core.project import Project, ProjectMissing, SourceChanged
    from labelprop_core.scenes import street_scene

    scene, folder = street_scene(), data_folder() / "demo" / "street"
    folder.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(scene.frames):
        control.advance_to(index / len(scene.frames))
        Image.fromarray(picture).save(folder / f"{index:05}.jpg", quality=95, subsampling=0)
    source = open_source(folder)
    try:
        project = Project.for_source(source)
    except (SourceChanged, ProjectMissing):  # another release drew the street differently, or the file was deleted
        project = Project.for_source(source, fresh=True)
    if not project.snapshot().classes:
        ends = {index: scene.truth[index] for index in (0, len(source) - 1)}
        objects = dict(enumerate(scene.objects or ()))
        project.import_keyframes(project.prepare_keyframes(ends, objects=objects), scene.classes)
    return project


def propagate_and_write(control: Control) -> tuple[Path, Path]:
    """Do the demo's job without a window. Returns the folder of masks and the preview picture."""
    from labelprop_core import formats
    from labelprop_core.motion import Footage

    out = data_folder() / "demo"
    with demo_project(Control()) as project:
        run = project.propagate(redo=True)
        for delivery in run.deliveries(Footage(project.source), control=control):
            project.deliver(delivery)
        project.finish(run)
        formats.export(project.snapshot(), out / "export")
        _write_preview(project.snapshot(), out / "preview.png")
    return out / "export" / "labels", out / "preview.png"


def _write_preview(snapshot: "Snapshot", path: Path) -> None:
    """The first, the middle and the last frame, each above its labels."""
    import numpy as np
    from PIL import Image

    from labelprop_core.labels.classes import colour_table

    colours, last = colour_table(snapshot.classes), len(snapshot.source) - 1
    columns = [np.vstack([snapshot.source[index], colours[snapshot.labels(index)]]) for index in (0, last // 2, last)]
    Image.fromarray(np.hstack(columns)).save(path)
