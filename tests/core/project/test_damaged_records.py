import sqlite3
from contextlib import closing

import pytest

from labelprop_core.project import Project
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import blank_source


@pytest.mark.parametrize("cell", ["class_errors = x'01'", "merges_seen = 'a'", "error = NULL", "frame = 2147483648"])
def test_a_damaged_cell_is_reported_on_opening(filled, cell):
    filled.close()
    with closing(sqlite3.connect(filled.path)) as file:
        file.executescript(f"UPDATE results SET {cell} WHERE frame = 3")
    with pytest.raises(LabelPropError, match="is damaged"):
        Project.open(filled.path, blank_source())
