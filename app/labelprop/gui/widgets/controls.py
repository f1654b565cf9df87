"""Small controls that mirror the session. None keeps the keyboard from the canvas."""

from collections.abc import Callable, Iterable
from html import escape
from typing import TypeVar

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QSlider,
    QSpinBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QTreeWidget,
    QWidget,
)

from ..session import Session

Widget = TypeVar("Widget", bound=QWidget)


def label(text: str = "", name: str = "") -> QLabel:
    """A label that shows the annotator's text as it is, even if it looks like markup."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    result.setObjectName(name)
    return result


def tooltip(text: str) -> str:
    return f"<qt>{escape(text)}</qt>"


def row(*parts: QWidget | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6) -> QWidget:
    """Widgets side by side. None stands for room that stretches."""
    result = QWidget()
    layout = QHBoxLayout(result)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return result


def unfocusable(control: Widget) -> Widget:
    control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return control


class _CommandKeys(QObject):
    """Qt's fields claim Ctrl+E, Ctrl+Z and more for editing text, which would silence the window's commands."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier == Qt.KeyboardModifier.ControlModifier
            and Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z
            and chr(event.key()) not in "ACVX"
        )


def letting_commands_through(field: Widget) -> Widget:
    field.installEventFilter(_CommandKeys(field))
    return field


def spin_box(low: int, high: int, suffix: str = "") -> QSpinBox:
    """It takes the keyboard only from a click until Enter."""
    result = letting_commands_through(QSpinBox(minimum=low, maximum=high, suffix=suffix))
    result.setKeyboardTracking(False)
    result.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    result.editingFinished.connect(result.clearFocus)
    return result


def button(action: QAction, with_text: bool = False) -> QToolButton:
    result = unfocusable(QToolButton())
    result.setDefaultAction(action)
    if with_text:
        result.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return result


def plain_list(columns: int) -> QTreeWidget:
    """Rows of text, in columns that are as wide as their text."""
    result = unfocusable(QTreeWidget(columnCount=columns))
    result.setRootIsDecorated(False)
    result.setHeaderHidden(True)
    result.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return result


def _mirror(session: Session, control: QWidget, show: Callable[[], object]) -> None:
    def quietly() -> None:
        with QSignalBlocker(control):
            show()

    session.chosen.connect(quietly)
    quietly()


def slider(session: Session, low: int, high: int, read: Callable[[], float], write: Callable[[int], None]) -> QSlider:
    result = unfocusable(QSlider(Qt.Orientation.Horizontal))
    result.setRange(low, high)
    result.valueChanged.connect(write)
    _mirror(session, result, lambda: result.setValue(result.value() if result.isSliderDown() else round(read())))
    return result


def number(session: Session, choice: str, low: int, high: int, suffix: str = "") -> QSpinBox:
    result = spin_box(low, high, suffix)
    result.valueChanged.connect(lambda value: session.choose(**{choice: value}))
    _mirror(session, result, lambda: result.setValue(getattr(session.choices, choice)))
    return result


def check_box(session: Session, text: str, read: Callable[[], bool], write: Callable[[bool], None]) -> QCheckBox:
    result = unfocusable(QCheckBox(text))
    result.toggled.connect(write)
    _mirror(session, result, lambda: result.setChecked(read()))
    return result


class _DescribedItem(QStyledItemDelegate):
    """Shows an item's tooltip under its name, so that the choices can be compared at a glance."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        if description := index.data(Qt.ItemDataRole.ToolTipRole):
            option.text += f"\N{LINE SEPARATOR}    {description}"

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(16, 8)


class _DropDown(QComboBox):
    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0))
        super().showPopup()


def drop_down(
    session: Session, items: Iterable[str], read: Callable[[], str], write: Callable[[str], None]
) -> QComboBox:
    result = unfocusable(_DropDown())
    result.setItemDelegate(_DescribedItem(result))
    result.addItems(list(items))
    result.textActivated.connect(write)
    _mirror(session, result, lambda: result.setCurrentText(read()))
    return result
