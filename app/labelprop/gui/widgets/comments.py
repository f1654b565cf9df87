"""The panel that lists comments, with the replies of the chosen one."""

from collections.abc import Mapping

from PySide6.QtCore import QDateTime, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStyleOptionViewItem, QVBoxLayout, QWidget

from labelprop_core.project import Comment, Reply
from labelprop_core.project.comment_edits import MAX_COMMENT_LENGTH

from ..commands.commenting import Commenting
from ..session import Session
from ..words import frame_range
from .controls import button, letting_commands_through, row, unfocusable
from .row_table import WrappingItem

_GLIMPSE = 60  # characters of a comment that is not the chosen one


def _signed(remark: Comment | Reply) -> str:
    when = QDateTime.fromSecsSinceEpoch(int(remark.time)).toString("d MMM yyyy, HH:mm")
    return f"{remark.author or 'No name'}, {when}:\n{remark.text}"


class _WholeItem(WrappingItem):
    """As tall as its text is at the list's width. Qt's own guess cuts off the last line."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        view = self._view
        room = QRect(0, 0, view.viewport().width() - 16, 0)
        text = self.displayText(index.data(), view.locale()).replace("\N{LINE SEPARATOR}", "\n")
        return QSize(room.width(), view.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() + 6)


class CommentsPanel(QWidget):
    finished = Signal()  # typing is over, so the canvas should have the keyboard again

    def __init__(self, session: Session, commenting: Commenting, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._commenting = session, commenting
        self._rows: list[Comment] = []
        self._chosen: Comment | None = None
        self.list = unfocusable(QListWidget())
        self.list.setWordWrap(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setItemDelegate(_WholeItem(self.list))
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setSpacing(2)
        self.list.setAutoScroll(False)
        self.list.itemClicked.connect(self._visit)
        self.reply = letting_commands_through(QLineEdit(placeholderText="Reply", maxLength=MAX_COMMENT_LENGTH))
        self.reply.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.reply.returnPressed.connect(self._send_reply)
        leave = QAction(self.reply, shortcut=QKeySequence("Esc"), shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        leave.triggered.connect(self.finished)
        self.reply.addAction(leave)
        resolve = button(actions["resolve_comment"], with_text=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 8, 8)
        layout.addWidget(self.list)
        layout.addWidget(self.reply)
        layout.addWidget(row(resolve, button(actions["next_comment"], True), None, button(actions["delete_comment"])))
        session.edited.connect(self._refresh)
        commenting.changed.connect(self._refresh)

    def _visit(self, item: QListWidgetItem) -> None:
        self._commenting.visit(self._rows[self.list.row(item)])

    def _send_reply(self) -> None:
        with self._session.guarded():
            if self.reply.text().strip():
                self._commenting.reply(self.reply.text())
            self.reply.clear()
            self.finished.emit()

    def _text(self, comment: Comment) -> str:
        heading = frame_range(comment.frames).capitalize() + ", sent back" * (comment.last_frame is not None)
        if comment.object_number:
            heading += f", {self._session.object_name(comment.object_number)}"
        if comment.lost_picture:
            heading += " (its own picture is gone)"
        if comment is not self._chosen:
            words = " ".join(comment.text.split())
            replies = f" (+{len(comment.replies)})" * bool(comment.replies)
            return f"{heading}: {words[:_GLIMPSE]}{'…' * (len(words) > _GLIMPSE)}{replies}"
        resolved = [f"Resolved by {comment.resolved_by or 'somebody'}"] * comment.is_resolved
        return f"{heading}\n" + "\n\n".join([_signed(comment), *map(_signed, comment.replies), *resolved])

    def _refresh(self) -> None:
        session, chosen = self._session, self._commenting.chosen
        rows = sorted(session.snapshot.comments, key=lambda each: each.is_resolved) if session.is_open else []
        self.reply.setEnabled(chosen is not None and session.can_edit)
        if (rows, chosen) == (self._rows, self._chosen):
            return
        self._rows, self._chosen = rows, chosen
        self.list.clear()
        for comment in rows:
            item = QListWidgetItem("✓ " * comment.is_resolved + self._text(comment), self.list)
            if comment.is_resolved:
                item.setForeground(self.palette().placeholderText())
        if chosen:
            self.list.setCurrentRow(rows.index(chosen))
            self.list.scrollToItem(self.list.currentItem())
