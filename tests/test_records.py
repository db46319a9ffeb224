import json
from random import Random

import pytest

import cisan
from cisan import CisanError, Document, Pair, Span
from tests import tiny
from tests.tiny import write_lines


def labelled(path):
    return list(cisan.read(path, labelled=True))


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_records_survive_writing_and_reading(tmp_path, name):
    random, documents = Random(0), []
    for number in range(100):
        text = tiny.odd_text(random) + "\u2028 end"
        text = text.replace("\ud83d", "?") if "parquet" in name else text
        a, b, c, d = sorted(random.sample(range(len(text) + 1), 4))
        pair = Pair(Span.of(text, a, b, "cause", 0.5), Span.of(text, c, d, "effect", 0.5), None, 0.5)
        documents.append(Document(text, id=f"00{number}", metadata={"site": [number]}).with_pairs([pair]))
    cisan.write(documents, tmp_path / name)
    assert list(cisan.read(tmp_path / name)) == documents


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield Document("new")
        raise CisanError("stop")

    path = write_lines(tmp_path / "out.jsonl", {"text": "old"})
    with pytest.raises(CisanError):
        cisan.write(failing(), path)
    assert [document.text for document in cisan.read(tmp_path)] == ["old"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("It’s naïve – “déjà vu” in São Paulo, £5.\r\n", name) for name in ("utf-8-sig", "utf-16", "cp1252")),
        ("暴雨导致矿井被淹。", "gbk"),
        ("é😤😤😤", "utf-8"),
        ("A stray NUL.\0", "utf-8"),
    ],
)
def test_encodings(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert [document.text for document in cisan.read(tmp_path / "a.txt")] == [text]


@pytest.mark.parametrize(
    "content",
    [
        '{"id": "a", "text": "x"}\r\n\r\n{"id": "b", "text": "y"}',
        '{"ID": "a", "Text": "x"}\n{"ID": "b", "Text": "y"}\n\n',
        json.dumps([{"id": "a", "text": "x"}, {"id": "b", "text": "y"}], indent=2),
    ],
)
def test_json_as_people_save_it(tmp_path, content):
    (tmp_path / "a.JSONL").write_text(content)
    assert list(cisan.read(tmp_path / "a.JSONL")) == [Document("x", id="a"), Document("y", id="b")]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"text": "ab", "spans": [{"start": 1, "end": 9, "label": "cause"}]}', "outside its text"),
        ('{"text": "ab", "spans": [{"start": 0, "end": 1, "label": "cause", "text": "b"}]}', "give 'a', not 'b'"),
        ('{"text": "ab", "spans": [{"start": 0, "end": 1}]}', '"label"'),
        ('{"text": "ab", "pairs": [{"cause": {"start": 0, "end": 1}}]}', "every effect needs"),
        ('{"body": "ab"}', "no column 'text'"),
        ('{"text": 3}', "needs a string"),
        ('{"text": "ab"', "not JSON"),
        ('{"tokens": ["a"], "ner_tags": [1]}', "not numbers"),
        ('{"tokens": ["a", "b"], "ner_tags": ["O"]}', "as many tags"),
        pytest.param('{"text": ' + "[" * 100_000, "nested", id="nested"),
    ],
)
def test_a_bad_record_is_named_with_its_line(tmp_path, line, complaint):
    (tmp_path / "a.jsonl").write_text('{"text": "fine"}\n\n' + line)
    with pytest.raises(CisanError, match=f"a.jsonl: line 3: .*{complaint}"):
        labelled(tmp_path / "a.jsonl")
