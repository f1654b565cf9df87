"""Reading drafts in any format, with their probabilities if they have any."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePosixPath

import numpy as np

from ..labels.arrays import VOID
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass
from ..labels.result import FrameResult
from ..media import Source
from ..media.wording import some_of
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .array_files import ARRAY_SUFFIXES
from .bundle import MANIFEST, Bundle, OpenFiles
from .importing import Masks
from .interpretation import merged_classes
from .labelling import FrameState
from .legend import Legend, is_unnamed
from .mask_drafts import MaskDrafts
from .probability_arrays import ProbabilityArrays
from .stroke_files import STROKE_FOLDER


def read_drafts(
    path: str | PathLike[str],
    source: Source,
    classes: Sequence[LabelClass] | None = None,
    control: Control | None = None,
    *,
    add_unknown: bool = True,
) -> "Drafts":
    """Like `read_keyframes`, for labels that may be wrong. It also reads models' results and arrays of scores.

    A named class that `classes` lacks is added if `add_unknown`. Otherwise its pixels become void, which says nothing.
    """
    given, control = Legend.of(classes or ()), control or Control()
    with ExitStack() as stack:
        bundle = stack.enter_context(closing(Bundle(Path(path), source.path, as_drafts=True)))
        if files := _array_files(bundle):
            arrays = ProbabilityArrays(bundle, files, source, given, control)
            legend, table = merged_classes(arrays.classes, given, str(path))
            frames, shown, has_objects = list(arrays.files), set(table.values()), False
            read = _renumbering(arrays.read, table)
        else:
            masks = Masks(bundle, source, given, control, add_unknown=True, as_strokes=False)
            reader = MaskDrafts(masks, source)
            frames = [index for index in masks if reader.state(index) is not FrameState.UNLABELLED]
            legend, read, has_objects = reader.classes, reader.read, bool(masks.objects)
            files, shown = [each.file for each in masks.annotations.values()], masks.class_ids
        if not frames:
            raise LabelPropError(f"{path} holds no drafts")
        if given and not add_unknown:
            read, legend = _only_given(read, legend, shown, given, path, control), given
        return Drafts(frames, read, legend, has_objects, Path(bundle.describe(files[0])), stack.pop_all())


class Drafts(ByFrame[FrameResult], OpenFiles):
    """Drafts by frame number at the source's size, read when wanted. Any thread may read them until they are closed."""

    def __init__(
        self,
        frames: Iterable[int],
        read: Callable[[int], FrameResult],
        classes: Legend,
        has_objects: bool,
        place: Path,
        files: ExitStack,
    ) -> None:
        super().__init__(frames, read)
        self.classes, self.has_objects = classes, has_objects
        self.place = place  # where the first one is
        self._files = files

    def close(self) -> None:
        self._files.close()


def _array_files(bundle: Bundle) -> list[PurePosixPath]:
    """Arrays go before the masks beside them, as they say more. An export's manifest says how its own are read."""
    files = [file for file in bundle.with_suffix(*ARRAY_SUFFIXES) if file.parent.name != STROKE_FOLDER]
    files = [file for file in files if file.parent.name != "probabilities" or not bundle.nearest(file, MANIFEST)]
    if len(folders := {str(file.parent) for file in files}) > 1:
        raise LabelPropError(f"{bundle.path} has arrays in several folders ({some_of(sorted(folders))}). Give one.")
    return files


def _renumbering(read: Callable[[int], FrameResult], ids: Mapping[int, int]) -> Callable[[int], FrameResult]:
    """Ids that `ids` lacks become void."""
    table = np.full(VOID + 1, VOID, np.uint16)
    table[list(ids)] = list(ids.values())

    def renumbered(index: int) -> FrameResult:
        draft = read(index)
        draft = replace(draft, ids=table[draft.ids])
        return draft if draft.objects is None else replace(draft, objects=draft.objects * (draft.labels != VOID))

    return renumbered


def _only_given(
    read: Callable[[int], FrameResult],
    found: Legend,
    shown: Collection[int],
    given: Legend,
    path: object,
    control: Control,
) -> Callable[[int], FrameResult]:
    """A model may know more classes than are wanted. A value without a name is more likely a mistake.

    `found` adds the files' classes to the given ones, and `shown` are the ids of those that the files may hold.
    """
    given_ids = {each.id for each in given}
    if not (others := [each for each in found if each.id not in given_ids]):
        return read
    if unnamed := [str(each.id) for each in others if is_unnamed(each)]:
        raise LabelPropError(f"{path} holds values that are not in the class list: {some_of(unnamed)}")
    names = some_of([each.name for each in others])
    if given_ids.isdisjoint(shown):
        raise LabelPropError(f"{path} has none of the classes in the class list. It has {names}.")
    control.notice(f"The class list lacks these classes of {path}, so they are left out: {names}.")
    return _renumbering(read, {class_id: class_id for class_id in given_ids})
