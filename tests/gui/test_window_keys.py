from collections import Counter
from pathlib import Path

from PySide6.QtGui import QKeySequence

from labelprop.gui.actions import ACTIONS
from labelprop.gui.actions.sheet import key_sheet

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"


def tables():
    sheet = key_sheet(
        lambda action: " or ".join(action.keys.split()), lambda text: text.format(ctrl="Ctrl", shift="Shift")
    )
    return "\n".join(
        f"## {topic}\n\n| Keys | What they do |\n| --- | --- |\n" + "".join(f"| `{k}` | {text} |\n" for k, text in rows)
        for topic, rows in sheet.items()
    )


def test_the_page_of_keys_matches_the_action_table():
    """`python -m tests.gui.test_window_keys` prints the tables to put there."""
    page = PAGE.read_text(encoding="utf-8")
    assert page[page.index("## ") :] == tables()


def test_every_key_is_one_that_qt_knows_and_has_one_meaning(qapp):
    keys = Counter(QKeySequence(key).toString() for action in ACTIONS.values() for key in action.keys.split())
    assert "" not in keys
    assert keys.most_common(1)[0][1] == 1


def test_the_keys_that_annotators_know_move_through_the_video(keyed):
    visited = []
    for key in ("D", "Right", "A", "Shift+Right", "Left", "Ctrl+Right", "Shift+A", "Ctrl+Left"):
        keyed.press(key)
        visited.append(keyed.session.index)
    assert visited == [1, 2, 1, 11, 10, 12, 2, 0]


def test_the_sheet_and_the_tooltips_show_the_keys(driver):
    driver.press("F1")
    assert "Ctrl+B" in driver.dialog.text.toPlainText()
    assert QKeySequence("Ctrl+B").toString(QKeySequence.SequenceFormat.NativeText) in (
        driver.window.menus.actions["propagate"].toolTip()
    )


if __name__ == "__main__":
    print(tables(), end="")
