"""Reading class lists. A list means the same beside the masks as when it is given on its own."""

from os import PathLike
from pathlib import Path, PurePath

from ..runtime.errors import LabelPropError
from .class_documents import legend_in, parse_yaml
from .class_tables import legend_in_lines, legend_in_table
from .legend import Legend
from .table import PRESETS
from .text import as_text, parse_json, read_list_file, simplified

# The names under which a list is found beside or above masks.
CLASS_FILES = (
    *("classes.json", "classes.csv", "labelmap.txt", "label_colors.txt", "labels.txt", "data.yaml"),
    *("classes.txt", "class_names.txt", "label_names.txt", "class_dict.csv", "_classes.csv"),
    *("mask_color_map.json", "mask_grayscale_map.json"),  # X-AnyLabeling
    *("objectInfo150.txt", "object150_info.csv"),  # ADE20K
    "RUGD_annotation-colormap.txt",
)


def read_classes(file_or_preset: str | PathLike[str]) -> Legend:
    """The classes of a file, or of one of `PRESETS`."""
    path = Path(file_or_preset)
    if not path.is_file():
        if (preset := simplified(str(file_or_preset))) not in PRESETS:
            raise LabelPropError(f"{path} is neither a file nor a preset. The presets are {', '.join(PRESETS)}.")
        return read_preset(preset)
    return parse_classes(read_list_file(path), str(path))


def read_preset(name: str) -> Legend:
    from importlib.resources import files

    return parse_classes((files("labelprop_resources") / "presets" / f"{name}.csv").read_bytes(), f"{name}.csv")


def parse_classes(data: bytes, what: str) -> Legend:
    """`what` is the file's name, whose ending says what kind of list it is."""
    suffix = PurePath(what).suffix.lower()
    if suffix == ".json":
        return legend_in(parse_json(data, what), what)
    if suffix in (".yaml", ".yml"):
        return legend_in(parse_yaml(data, what), what)
    text = as_text(data, what)
    # In a text file, a lone word such as "label" is a class and not a header.
    if table := legend_in_table(text, what, least_columns=2 if suffix == ".txt" else 1):
        return table
    if suffix in (".csv", ".tsv"):
        raise LabelPropError(f"{what} has no header row. It needs a column called name, and may have id and colour.")
    return legend_in_lines(text, what)
