"""Which key does what: the actions' own keys, and what the user has made of them."""

import re
from collections.abc import Mapping

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence

from labelprop_core.runtime.errors import LabelPropError

from .settings import Settings

_RESERVED = {"Esc", "Return", "Enter", "Space", "Backspace"}  # the canvas's own
_MODIFIERS = {"ctrl": "Ctrl", "shift": "Shift"}


def native(key: str) -> str:
    """A key as this platform writes it. Everywhere else, a key is Qt's portable text, such as `Ctrl+K`."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)


def portable(sequence: QKeySequence) -> str:
    """The first key of a sequence, with the keypad's keys counted as the others."""
    if sequence.isEmpty():
        return ""
    pressed = sequence[0]  # type: ignore[index]
    modifiers = pressed.keyboardModifiers() & ~Qt.KeyboardModifier.KeypadModifier
    return QKeySequence(modifiers | pressed.key()).toString().replace("Backtab", "Tab")


class Keymap(QObject):
    """It is kept in the user's settings. Classes go by name, in any letter case, so their keys carry across projects.

    A class's key hides an action's only in projects that have the class.
    """

    changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self._defaults: dict[str, str] = {}
        self._actions, self._classes = settings.table("action_keys"), settings.table("class_keys")
        self._hidden: frozenset[str] = frozenset()

    def declare(self, defaults: Mapping[str, str]) -> None:
        """Give the actions' own keys by name, with spaces between alternatives."""
        self._defaults.update(defaults)

    def hide(self, keys: frozenset[str]) -> None:
        """Say which keys the open project's classes have."""
        if keys != self._hidden:
            self._hidden = keys
            self.changed.emit()

    def of_action(self, name: str, hidden_too: bool = False) -> list[str]:
        if name in self._actions:
            keys = self._actions[name].split()
        else:
            rebound = " ".join(self._actions.values()).split()
            keys = [key for key in self._defaults.get(name, "").split() if key not in rebound]
        return [key for key in keys if hidden_too or key not in self._hidden]

    def of_class(self, name: str) -> str | None:
        """The key that the user chose, which is empty for none, or None if the user has not chosen."""
        return self._classes.get(name.casefold())

    def action_with(self, key: str) -> str | None:
        return next((name for name in self._defaults if key in self.of_action(name, hidden_too=True)), None)

    def describe(self, action: str) -> str:
        return " or ".join(map(native, self.of_action(action)))

    def spelt(self, text: str) -> str:
        """Replace `{ctrl}`, `{shift}` and each `{action}` with the key's name. The text must not hold a user's."""

        def name(match: re.Match[str]) -> str:
            if match[1] in _MODIFIERS:
                return native(f"{_MODIFIERS[match[1]]}+A").removesuffix("A").removesuffix("+")
            return next(map(native, self.of_action(match[1])), f"“{match[1].replace('_', ' ')}” in the menus")

        return re.sub(r"\{(\w+)\}", name, text)

    def bind_action(self, name: str, key: str) -> None:
        """Make this the action's only key, and take it from whatever has it. An empty key leaves it none."""
        self._release(key)
        for other, keys in self._actions.items():
            self._actions[other] = " ".join(each for each in keys.split() if each != key)
        self._actions[name] = key
        self._save()

    def bind_class(self, name: str, key: str) -> None:
        self._release(key)
        self._classes[name.casefold()] = key
        self._save()

    def reset(self) -> None:
        self._actions, self._classes = {}, {}
        self._save()

    def _release(self, key: str) -> None:
        if key in _RESERVED:
            raise LabelPropError(f"{native(key)} is needed for drawing. Choose another key.")
        self._classes = {name: its for name, its in self._classes.items() if not key or its != key}

    def _save(self) -> None:
        self._settings.set_table("action_keys", self._actions)
        self._settings.set_table("class_keys", self._classes)
        self.changed.emit()
