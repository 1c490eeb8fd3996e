"""The census must notice when the old binary has left too little for the upgrade to be tried on."""

import io
import unittest
from contextlib import redirect_stdout

from releases import RELEASES
from upgrade import census, expected_rows


class FakeDatabase:
    """It has rows everywhere but in `empty`, which is a table or one of the expected kinds of row."""

    def __init__(self, empty):
        self.empty = empty

    def tables(self):
        return ["devices", "a_table_that_the_census_never_heard_of", "write_probe"]

    def column(self, query):
        return ["0" if query == f"SELECT count(*) FROM {self.empty}" else "1"]


def passes(release, empty):
    try:
        with redirect_stdout(io.StringIO()):
            census.check_everything_is_stored(release, FakeDatabase(empty))
    except SystemExit:
        return False
    return True


class CensusTest(unittest.TestCase):
    def test_no_table_but_the_write_probe_may_be_empty(self):
        for release in RELEASES:
            allowed = [table for table in FakeDatabase(None).tables() if passes(release, empty=table)]
            self.assertEqual(allowed, ["write_probe"], release)

    def test_each_kind_of_row_of_the_format_is_required(self):
        for release in RELEASES:
            for rows in expected_rows.BY_FORMAT[release.format].values():
                self.assertFalse(passes(release, empty=rows), rows)
