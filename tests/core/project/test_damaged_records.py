import sqlite3
from contextlib import closing
from functools import partial

import pytest

from labelprop_core.project import Project
from labelprop_core.project.team import status
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import blank_source


@pytest.mark.parametrize("cell", ["class_errors = x'01'", "merges_seen = 'a'", "error = NULL", "frame = 2147483648"])
def test_a_damaged_cell_is_reported_on_opening(filled, cell):
    filled.close()
    with closing(sqlite3.connect(filled.path)) as file:
        file.executescript(f"UPDATE results SET {cell} WHERE frame = 3")
    with pytest.raises(LabelPropError, match="is damaged"):
        Project.open(filled.path, blank_source())


@pytest.mark.parametrize("merges", ["[[1]]", "[[1, 2, 3]]", '[["a", 1]]', "[[1, 70000]]"])
def test_a_damaged_pair_in_the_settings_is_reported_on_opening(filled, merges):
    filled.close()
    with closing(sqlite3.connect(filled.path)) as file, file:
        file.execute(
            "UPDATE settings SET value = json_set(value, '$.merges', json(?)) WHERE name = 'class_list'", [merges]
        )
    with pytest.raises(LabelPropError, match="is damaged"):
        Project.open(filled.path, blank_source())


def test_a_file_that_wrongly_claims_results_of_format_1_is_reported(filled):
    filled.close()
    with closing(sqlite3.connect(filled.path)) as file, file:
        file.execute("UPDATE settings SET value = json_set(value, '$.format_1', json('true')) WHERE name = 'source'")
    for read in (status, partial(Project.open, source=blank_source())):
        with pytest.raises(LabelPropError, match="is damaged"):
            read(filled.path)
