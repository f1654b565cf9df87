"""Moving records from one project's file to another's, without holding their pixels in memory."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from ..records import Blob, new_id
from ..store import Store

Record = TypeVar("Record")


class BorrowedBlob(Blob):
    """A blob that is read from another file until it has been saved. That file must stay open so long."""

    def __init__(self, original: Blob, lender: Store, borrower: Store) -> None:
        super().__init__(new_id(), original.size, None, borrower.new_blob(b"").release)
        self._origin: tuple[Store, Blob] | None = lender, original

    @property
    def unsaved(self) -> bytes | None:
        return self._data if self._origin is None else self._origin[0].read(self._origin[1])

    @unsaved.setter
    def unsaved(self, data: bytes | None) -> None:
        self._data, self._origin = data, None

    def load(self) -> None:
        """Hold the pixels in memory, so that the other file may be closed."""
        self.unsaved = self.unsaved


def borrowed(record: Record, lender: Store, borrower: Store) -> Record:
    """A blob, a record or a tuple of records, with its blobs on their way to the borrower's file."""
    value: Any = record
    if isinstance(value, Blob):
        value = BorrowedBlob(value, lender, borrower)
    elif is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        holding = {name: part for name, part in parts.items() if isinstance(part, Blob) or is_dataclass(part)}
        value = replace(value, **{name: borrowed(part, lender, borrower) for name, part in holding.items()})
    elif isinstance(value, tuple):
        value = tuple(borrowed(part, lender, borrower) for part in value)
    return value
