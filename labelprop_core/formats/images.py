"""The frames that go with exported labels."""

from pathlib import Path

from PIL import ExifTags

from ..media import Source
from ..media.folder import FolderSource
from ..media.pictures import open_image
from ..runtime.errors import LabelPropError
from .encoding import jpeg, plain_png


def image_suffix(source: Source, index: int) -> str:
    """Where the format leaves the choice: JPEG for a frame that is one, and otherwise lossless PNG."""
    is_jpeg = isinstance(source, FolderSource) and source.files[index].suffix.lower() in (".jpg", ".jpeg")
    return ".jpg" if is_jpeg else ".png"


def encode_image(source: Source, index: int, name: str) -> bytes:
    picture = source[index]
    if not name.endswith(".jpg"):
        return plain_png(picture)
    if isinstance(source, FolderSource) and _is_upright_jpeg(source.files[index]):
        return source.files[index].read_bytes()  # encoding it again would lose detail
    return jpeg(picture)


def _is_upright_jpeg(path: Path) -> bool:
    try:
        with open_image(path, path) as image:
            return image.format == "JPEG" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except LabelPropError:
        return False
