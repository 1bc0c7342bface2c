import csv
from io import StringIO

import pytest

from apps.core.spreadsheet import to_csv


def read(body, **options):
    return list(csv.reader(StringIO(body.decode(), newline=""), **options))


def test_values_keep_their_forms_and_negative_numbers_stay_numbers():
    row = [-1, -0.5, "-12.50", "-1e-05", None, True, 'Zoë, "Z"\nLi', "a-b=c"]
    assert read(to_csv(list("abcdefgh"), [row]))[1] == ["-1", "-0.5", "-12.50", "-1e-05", "", "true", *row[6:]]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\tx", "\rx", "＝1", "-1\n"])
def test_neither_a_cell_nor_a_header_can_be_a_formula(text):
    assert read(to_csv([text], [[text]])) == [[f"'{text}"]] * 2


def test_nor_can_part_of_one_where_semicolons_part_the_cells():
    assert read(to_csv(["a"], [["x;=1+1"]]), delimiter=";")[1] == ["x", "'=1+1"]
