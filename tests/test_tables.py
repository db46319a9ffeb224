"""Spreadsheets, in and out."""

import csv
from dataclasses import replace
from datetime import datetime
from io import StringIO
from random import Random

import pytest
from openpyxl import Workbook, load_workbook

import cisan
from cisan import CisanError, Document, Span
from cisan.formats.markup import from_markup

HEADER = ["ID", "What went wrong?", "spans"]
ROWS = [
    ["007", 'It broke; the "seal" leaked, so oil ran out.', "x"],
    ["008", "Late,\nbecause the café van stalled.", ""],
]


def read_table(path, **options):
    return [[document.id, document.text, *document.metadata.values()] for document in cisan.read(path, **options)]


def delimited(rows, **dialect):
    csv.writer(text := StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def save_workbook(path, **sheets):
    workbook = Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", [[], [["Survey, May"], []], [["Survey", "", ""], ["", "", ""]], [["sep=;"]]])
def test_a_table_as_people_save_it(tmp_path, separator, above):
    rows = [*above, HEADER, ROWS[0], ["", "", ""], [], ROWS[1]]
    (tmp_path / "a.csv").write_bytes(delimited(rows, delimiter=separator).encode("cp1252"))
    for path in tmp_path / "a.csv", save_workbook(tmp_path / "a.xlsx", May=rows):
        assert read_table(path) == ROWS
        assert [document.source["row"] for document in cisan.read(path)] == [len(above) + 2, len(above) + 5]


def test_any_cell_survives_any_separator(tmp_path):
    random, pieces = Random(0), ["rain", "fell", ",", ";", "|", "\t", '"', "\n", " ", ". ", "text"]
    for _ in range(200):
        rows = [[str(number), "so" + "".join(random.choices(pieces, k=9))] for number in range(random.randint(1, 5))]
        (tmp_path / "a.csv").write_bytes(delimited([["id", "text"], *rows], delimiter=random.choice(",;\t|")).encode())
        assert read_table(tmp_path / "a.csv") == rows


@pytest.mark.parametrize("header", ["text", "Why did you leave?", "Survey, May\n\ncomment"])
def test_one_column_keeps_its_commas_and_quotes(tmp_path, header):
    texts = ["It was late, so I left", '"Fast" it is not, sadly']
    (tmp_path / "a.csv").write_text("\n".join([header, *texts]))
    assert [document.text for document in cisan.read(tmp_path / "a.csv")] == texts


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (
            "id,good,bad\n1,the staff were very kind,the van was very late",
            r"one of \['good', 'bad'\] with --text-column",
        ),
        ("1,The van was very late.\n2,The box was wet.", "add a row of column names"),
        ("id,text\n1,fine\n2,late, so I left\n3,fine", "row 3 has more cells"),
        ('id,text\n1,"late\n2,fine', "row 2: unexpected end"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, complaint):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(CisanError, match=f"a.csv: .*{complaint}"):
        read_table(tmp_path / "a.csv")


def test_a_workbook_keeps_a_note_beside_its_table(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", May=[["id", "text"], [1, "late"], [2, "wet", "check this"], [3, "fine"]])
    assert read_table(path) == [[1, "late", ""], [2, "wet", "check this"], [3, "fine", ""]]


def test_workbook_cells_are_read_as_shown(tmp_path, caplog):
    rows = [["id", "text", "day"], [7, "=rain fell, so we left", datetime(2026, 3, 9)]]
    path = save_workbook(tmp_path / "a.xlsx", Cover=[["Total", "Sum"], ["all", 3]], May=rows, June=rows)
    workbook = load_workbook(path)
    workbook["May"]["A2"].number_format = "000"
    workbook.save(path)
    assert read_table(path) == [[key, "=rain fell, so we left", "2026-03-09"] for key in ("007", 7)]
    assert "the sheet Cover has no column of text" in caplog.text


HOSTILE = replace(
    from_markup('It hailed. <c>=1+1 "hail"</c> broke <e>@the\n</script> roof\x07</e>. We left.'),
    id="007",
    metadata={"=note": "-2+3", "score": "-5", "account": 10**17 + 1},
    source={"file": "a.pdf", "page": 2},
)
LOOSE = Document("It smells good.", (Span(3, 14, "smells good", "consumer use", 0.5),), subject="Brand")


def test_csv_has_a_row_for_each_finding_and_runs_no_formula(tmp_path):
    cisan.write([HOSTILE, Document("Nothing."), LOOSE], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        pair, span = csv.DictReader(file)
    assert pair["sentence"] == '\'=1+1 "hail" broke @the </script> roof\x07.'
    assert (pair["effect"][:5], pair["'=note"], pair["input score"], pair["page"]) == ("'@the", "'-2+3", "-5", "2")
    assert (span["subject"], span["label"], span["span"], span["score"]) == (
        "Brand",
        "consumer use",
        "smells good",
        "0.5",
    )


def test_xlsx_holds_text_as_text(tmp_path):
    cisan.write([HOSTILE], tmp_path / "out.xlsx")
    header, row = load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    cells = {name.value: cell.value for name, cell in zip(header, row, strict=True)}
    assert (cells["id"], cells["cause"], cells["account"]) == ("007", '=1+1 "hail"', str(10**17 + 1))
    assert "f" not in {cell.data_type for cell in (*header, *row)}
    with pytest.raises(CisanError, match="than Excel holds"):
        cisan.write([replace(HOSTILE, metadata={"long": "x" * 40_000})], tmp_path / "out.xlsx")


def test_a_notebook_shows_highlights_and_no_markup_of_the_users():
    html = HOSTILE._repr_html_()
    assert "</script>" not in html and "&lt;/script&gt;" in html
    assert html.count('<mark title="cause"') == 2
