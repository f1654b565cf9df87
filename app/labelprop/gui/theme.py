"""The dark and the light theme, and icons that follow them."""

from importlib.resources import files
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QProxyStyle, QStyle, QStyleOption, QWidget

from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.classes import Colour

THEMES = {
    "dark": {
        "window": "#24272d",
        "base": "#1a1c21",
        "stage": "#101114",
        "button": "#353a43",
        "line": "#3d424c",
        "text": "#e4e7ec",
        "muted": "#9aa2b0",
        "disabled": "#626975",
        "accent": "#2f74e0",
    },
    "light": {
        "window": "#f1f2f5",
        "base": "#ffffff",
        "stage": "#c9cdd5",
        "button": "#e1e4ea",
        "line": "#c3c8d1",
        "text": "#1d2128",
        "muted": "#5b6472",
        "disabled": "#a2a9b5",
        "accent": "#2468d4",
    },
}
# These read on both themes, and differ in lightness or shape for those who cannot tell the hues apart.
STATE_COLOURS = {
    FrameState.PAINTED: "#f2b21b",
    FrameState.ACCEPTED: "#2fb673",
    FrameState.TOUCHED_UP: "#c77dff",
    FrameState.PROPAGATED: "#3d8bfd",
    FrameState.DRAFTED: "#2bb5c4",
    FrameState.STALE: "#e0663c",
    FrameState.UNLABELLED: "#7a818d",
}
ATTENTION = "#e8a013"
FLAG, COMMENT = "#ff7a1a", "#ff8ad8"
_ROLES = {
    "window": ("Window", "AlternateBase", "ToolTipBase"),
    "base": ("Base",),
    "stage": ("Dark",),
    "button": ("Button",),
    "line": ("Mid",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Accent", "Link"),
}
_ARROWS = {
    QStyle.StandardPixmap.SP_ArrowBack: "arrow-left",
    QStyle.StandardPixmap.SP_ArrowForward: "arrow-right",
    QStyle.StandardPixmap.SP_FileDialogToParent: "arrow-up",
}


class Style(QProxyStyle):
    """Fusion, but for the arrows of Qt's own file dialog, which are black in any theme."""

    def __init__(self) -> None:
        super().__init__("Fusion")

    def standardIcon(
        self, kind: QStyle.StandardPixmap, option: QStyleOption | None = None, widget: QWidget | None = None
    ) -> QIcon:
        return icon(_ARROWS[kind]) if kind in _ARROWS else super().standardIcon(kind, option, widget)


def apply_theme(name: str) -> None:
    colours = THEMES[name]
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    for colour, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[colour]))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], QColor(colours["disabled"]))
    palette.setColor(QPalette.ColorRole.HighlightedText, Qt.GlobalColor.white)
    QApplication.setPalette(palette)
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    folder = Path(str(files("labelprop_resources")))
    sheet = (folder / "theme.qss").read_text(encoding="utf-8")
    application.setStyleSheet(Template(sheet).substitute(colours, folder=folder.as_posix()))


def icon(name: str, colour: str | None = None, when_on: str | None = None) -> QIcon:
    """A Material Design icon, in the theme's text colour unless another is given."""
    palette = QApplication.palette()
    disabled = palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text)
    shapes = {"on": f"mdi6.{when_on or name}", "on_active": f"mdi6.{when_on or name}"}
    return qtawesome.icon(
        f"mdi6.{name}",
        color=colour or palette.text().color(),
        color_disabled=disabled,
        color_selected="white",
        **shapes,
    )


def _faint() -> str:
    return QApplication.palette().placeholderText().color().name()


def eye_icon(hidden: bool) -> QIcon:
    return icon("eye-off") if hidden else icon("eye-outline", _faint())


def lock_icon(locked: bool) -> QIcon:
    return icon("lock", ATTENTION) if locked else icon("lock-open-variant-outline", _faint())


def swatch(colour: Colour) -> QIcon:
    """A class's or an object's colour, which stays the same when its row is selected."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(QColor(*colour))
    result = QIcon(pixmap)
    result.addPixmap(pixmap, QIcon.Mode.Selected)
    return result
