"""Files as people really save them."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longhop.data import table_limits
from longhop.data.tables import (
    Dialect,
    Table,
    categories,
    csv_bytes,
    holds_numbers,
    numbers,
    read_table,
)
from longhop.errors import UserError

CLEAN = "name,smiles,log S,active\nCafé,CCO,-1.5,1\nµ b,c1ccccc1,1234.25,0\nc,CN,,1\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons with decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1234", "1.234"),
    "quoted decimal commas": CLEAN.replace("-1.5", '"-1,5"').replace("1234.25", '"1234,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "case and spaces": CLEAN.replace("smiles,log S", "SMILES,Log_s").replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": f"Results, May 2024\n\n{CLEAN}",
    "padded title": f"Results;;;\nBy:;Ann;;\n;;;\n{SEMICOLONS}",
    "excel's separator line": f"sep=;\n{SEMICOLONS}",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "pandas' index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "yes and no": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",NO\n"),
    "true and false": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    **{
        na: CLEAN.replace(",,", f",{na},")
        for na in ("NA", "n/a", "NaN", "#N/A", "null", "None", "-")
    },
}


def assert_clean(table):
    assert table.text(table.find("name")).tolist() == ["Café", "µ b", "c"]
    assert table.text(table.find("smiles")).tolist() == ["CCO", "c1ccccc1", "CN"]
    np.testing.assert_equal(numbers(table, table.find("log S")), [-1.5, 1234.25, np.nan])
    assert numbers(table, table.find("active")).tolist() == [1, 0, 1]
    assert not table.faults


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **dialect):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, Dialect(**dialect), ["smiles"])

    return read


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it(read, way):
    assert_clean(read(SAVED[way]))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.tsv.bz2", "a.csv.xz", "A.CSV.ZIP", "a.xlsx"])
def test_compressed_files_and_workbooks(tmp_path, name):
    frame, path = pd.read_csv(io.StringIO(CLEAN)), tmp_path / name
    if name.endswith("xlsx"):
        frame.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        frame.to_csv(path, index=False)
    table = read_table(path, Dialect())
    assert_clean(table)
    assert table.row_numbers[0] == (4 if name.endswith("xlsx") else 2)


def test_a_workbook_of_several_sheets_asks_which_unless_one_has_the_columns(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"about": ["this"]}).to_excel(book, sheet_name="Notes")
        pd.read_csv(io.StringIO(CLEAN)).to_excel(book, sheet_name="Data")
    with pytest.raises(UserError, match="'Notes', 'Data'"):
        read_table(path, Dialect())
    assert_clean(read_table(path, Dialect(sheet="data")))
    assert_clean(read_table(path, Dialect(), ["smiles"]))


def test_another_encoding_is_named_and_can_be_set(read):
    content = "name,smiles\nвода,O\n".encode("cp1251")
    assert "dataset.encoding" in read(content).notes[0]
    assert read(content, encoding="cp1251").cells[0, 0] == "вода"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("smiles,y\n", "no rows"),
        ('smiles,y\nC,1\n"CC,2\nCCC,3\n', "row 3 of a.csv has a quotation mark"),
        (b"\x89PNG" + bytes(99), "not text"),
    ],
)
def test_what_is_no_table_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx"])
def test_a_damaged_file_is_named(read, name):
    with pytest.raises(UserError, match=name):
        read(CLEAN, name)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(table_limits, "MAX_BYTES", 20)
    with pytest.raises(UserError, match="limit"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('C,1.5\nCC,"1,234"', "row 3 of a.csv, '1,234' in the column 'y' may have a decimal or"),
        ("C,1.5\n\nCC,<0.1", "row 4 of a.csv, '<0.1' in the column 'y' is not a number"),
        ("C,1_000", "'1_000' in the column 'y' is not a number"),
        ("C,inf", "'inf' in the column 'y' is beyond"),
        ("C,1\nCC,1,5\nC,2", "row 3 of a.csv, there are more cells"),
    ],
)
def test_a_doubtful_cell_is_named_by_row_and_column(read, rows, message):
    table = read(f"smiles,y\n{rows}\n")
    numbers(table, 1)
    with pytest.raises(UserError, match=message):
        table.raise_faults()


def test_the_decimal_mark_can_be_set(read):
    content = "smiles;x;y\nC;1,5;1.234\n"
    assert np.isnan(numbers(read(content), 2))
    assert [numbers(read(content, decimal=mark), 2) for mark in ("point", "comma")] == [1.234, 1234]


def test_a_workbooks_numbers_are_never_read_as_thousands(tmp_path):
    pd.DataFrame({"id": ["a", "b"], "y": [1.234, "1,5"]}).to_excel(tmp_path / "a.xlsx", index=False)
    table = read_table(tmp_path / "a.xlsx", Dialect(decimal="comma"))
    assert numbers(table, 1).tolist() == [1.234, 1.5]


def test_a_label_that_is_merged_down_its_column_holds_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [], ["Title"], ["smiles", "kind"], ["C", "acid"], ["CC"], ["CCC"], ["CN", "base"]:
        book.active.append(row)
    for cells in "A2:B2", "B4:B5":
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", Dialect()).text(1).tolist() == [
        "acid",
        "acid",
        "",
        "base",
    ]


def test_a_note_in_the_margin_is_no_slipped_cell(read):
    table = read("smiles,y,\nC,1,check\nCC,2,\nCCC,1,5,\n")
    assert (table.cells[0, 2], list(table.faults)) == ("check", [2])


def test_a_single_columns_missing_value_is_a_row(read):
    assert read('smiles\nC\n""\n\nCC\n\n').row_numbers.tolist() == [2, 3, 5]


def column(*cells):
    return Table.of("t", {"c": np.array(cells)})


def test_categories_ignore_case_and_keep_sodium():
    codes, labels = categories(column("Na", "acid", "ACID. ", "acid", "NA", "10", "9.0", "None"), 0)
    assert [labels[code] if code >= 0 else None for code in codes] == [
        "Na", "acid", "acid", "acid", None, "10", "9.0", "None",
    ]  # fmt: skip
    assert labels[:2] == ["9.0", "10"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("N F N", False),
        ("M F", False),
        ("Y n", True),
        ("(1) (2) 3", True),
        ("pos neg neutral", False),
    ],
)
def test_which_columns_are_numbers(cells, expected):
    assert holds_numbers(column(*cells.split()), 0) == expected


CELLS = st.text('ab ,;"\né1', min_size=1, max_size=5).map(lambda text: f"x{text}")


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=9), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    with (path := tmp_path_factory.mktemp("t") / "a.csv").open(
        "w", newline="", encoding="utf-8"
    ) as file:
        csv.writer(file, delimiter=separator).writerows([("smiles", "b", "c"), *rows])
    assert read_table(path, Dialect(), ["smiles"]).cells.tolist() == list(map(list, rows))


def test_text_stays_text_in_a_spreadsheet():
    cells = ["=1+1", " @SUM(A1)", "+cmd|x", "-2+3", "\t=A1", "-1.5", "-1,5e-3", "C=O", "é"]
    content = csv_bytes([("=name", np.array(cells))])
    written = [row[0] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))]
    assert written == [f"'{cell}" for cell in ["=name", *cells[:5]]] + cells[5:]
    assert content.startswith(b"\xef\xbb\xbf")


def test_a_table_that_was_exported_from_a_workbook_is_text(tmp_path):
    (path := tmp_path / "results.xlsx.csv").write_text(CLEAN, encoding="utf-8")
    assert read_table(path, Dialect()).names == ["name", "smiles", "log S", "active"]
