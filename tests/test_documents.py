"""Documents, folders and the limits on them."""

from zipfile import ZIP_DEFLATED, ZipFile

import pytest

import cisan
from cisan import CisanError
from cisan.formats import limits

EXPECTED = "Findings\n\nRain & hail broke the roof.\n\nlow oil\n\na worn seal"
WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def save_docx(path, body):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
        )
    return path


def save_pdf(path, *pages):
    """Each page is a list of lines. pdfium rebuilds the table of offsets that is left out."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for lines in pages:
        stream = "BT /F 12 Tf 14 TL 50 750 Td " + "".join(f"({line}) ' " for line in lines) + "ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    return path


def test_html_markdown_and_docx_give_the_same_text(tmp_path):
    (tmp_path / "a.HTML").write_text(
        "<!doctype html><style>p{}</style><h1>Findings</h1><script>alert(1)</script><!-- note -->"
        "<p>Rain &amp; <b>ha</b>il\n  <a href=x>broke</a> the roof.<ul><li>low oil<li>a worn seal</ul>"
    )
    (tmp_path / "b.md").write_text("# Findings\nRain & **ha**il\n[broke](x) the roof.\n\n- low oil\n- a worn seal\n")
    run = "<w:r><w:t>{}</w:t></w:r>".format
    tracked = f"<w:del><w:r><w:delText>bent</w:delText></w:r></w:del><w:ins>{run('broke')}</w:ins>"
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("low oil", "a worn seal"))
    sentence = f"<w:p>{run('Rain &amp; hail ')}{tracked}{run(' the roof.')}</w:p>"
    save_docx(tmp_path / "c.docx", f"<w:p>{run('Findings')}</w:p>{sentence}<w:tbl><w:tr>{cells}</w:tr></w:tbl>")
    assert [document.text for document in cisan.read(tmp_path)] == [EXPECTED] * 3


def test_pdf_pages_keep_their_numbers_and_their_sentences(tmp_path, caplog):
    path = save_pdf(tmp_path / "a.pdf", ["The pump stopped be-", "cause the", "1"], ["seal leaked. We left.", "2"], [])
    assert [(document.source["page"], document.text) for document in cisan.read(path)] == [
        (1, "The pump stopped because the\nseal leaked."),
        (2, "We left."),
    ]
    assert "no text on page 3" in caplog.text
    with pytest.raises(CisanError, match="scan.pdf: this PDF has no text"):
        list(cisan.read(save_pdf(tmp_path / "scan.pdf", [])))


@pytest.mark.parametrize("suffix", ["pdf", "docx", "xlsx", "parquet", "zip", "png"])
def test_a_damaged_file_is_named_and_stops_no_other(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(b"PK\x03\x04\0 cut short")
    (tmp_path / "b.txt").write_text("Fine.")
    (tmp_path / "~$lock.docx").write_bytes(b"\0")
    errors = []
    assert [document.text for document in cisan.read(tmp_path, on_error=errors.append)] == ["Fine."]
    assert [str(error).split(":")[0] for error in errors] == [str(tmp_path / f"a.{suffix}")]


@pytest.mark.parametrize("suffix", [".zip", ".docx", ".xlsx"])
def test_an_archive_is_refused_by_its_unpacked_size(tmp_path, suffix, monkeypatch):
    monkeypatch.setitem(limits.LARGEST_UNPACKED, suffix, limits.MEBIBYTE)
    with pytest.raises(CisanError, match="unpacks to more than 1 MiB"):
        list(cisan.read(save_docx(tmp_path / f"a{suffix}", " " * limits.MEBIBYTE)))


def test_other_limits(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.LARGEST_FILE + 1)
    (tmp_path / "long.txt").write_text("x" * (limits.LONGEST_TEXT + 1))
    (tmp_path / "nested.json").write_text('{"text": "x", "more": ' + "[" * 100 + "]" * 100 + "}")
    errors = []
    assert list(cisan.read(tmp_path, on_error=errors.append)) == []
    for error, limit in zip(errors, ["1024 MiB", "10,000,000 characters", "100 levels"], strict=True):
        assert limit in str(error)


def test_python_never_overwrites_an_input_either(tmp_path):
    (tmp_path / "a.csv").write_text("text\nRain fell.\n")
    with pytest.raises(CisanError, match="is an input"):
        cisan.write(cisan.read(tmp_path / "a.csv"), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "text\nRain fell.\n"
