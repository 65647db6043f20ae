import pytest

from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.inputs import Inputs
from tck.data.marks import Role
from tck.formats.resolve import file_of
from tck.locate.cut import cut_rows, outcomes_of
from tck.locate.finder import KEEPING


@pytest.fixture
def outcomes_for():
    """What training would make of these photos and clips."""

    def cut(items, teacher=None):
        collection = gather(Inputs([*map(file_of, items)]), KEEPING, silent)
        rows = collection.rows_of(Role.THING)
        return outcomes_of(collection, rows, cut_rows(collection, rows, teacher, silent))

    return cut
