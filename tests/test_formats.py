import json
from random import Random
from zipfile import ZipFile

import pytest

import cisan
from cisan import CisanError, Document, Pair, Span
from cisan.formats.markup import from_markup
from tests import tiny
from tests.tiny import said, write_lines

CONLL = "-DOCSTART- -X- O\n\n# id = 1\nHeavy JJ B-Cause\nrain NN I-Cause\nmade VB O\nmud NN B-Effect\n\nFine JJ O\n"


def labelled(path):
    return list(cisan.read(path, labelled=True))


def test_records_survive_writing_and_reading(tmp_path):
    random, documents = Random(0), []
    for number in range(100):
        text = tiny.odd_text(random) + "\u2028 end"
        a, b, c, d = sorted(random.sample(range(len(text) + 1), 4))
        pair = Pair(Span.of(text, a, b, "cause", 0.5), Span.of(text, c, d, "effect", 0.5), None, 0.5)
        documents.append(Document(text, id=f"00{number}", metadata={"site": [number]}).with_pairs([pair]))
    cisan.write(documents, tmp_path / "out.jsonl")
    assert list(cisan.read(tmp_path / "out.jsonl")) == documents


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
        ('{"body": "ab"}', "name the column"),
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


def test_conll_and_token_tables_agree(tmp_path):
    (tmp_path / "a.txt").write_text(CONLL)
    table = write_lines(
        tmp_path / "a.json",
        {"tokens": ["Heavy", "rain", "made", "mud"], "ner_tags": ["B-Cause", "E-Cause", "O", "S-Effect"]},
        {"tokens": ["Fine"], "ner_tags": ["O"]},
    )
    first, second = labelled(tmp_path / "a.txt")
    assert (said(first), second.spans) == ([("Heavy rain", "mud")], ())
    assert [span.label for span in first.spans] == ["Cause", "Effect"]
    assert labelled(table) == [first, second]


def test_tags_pair_nothing_where_there_is_a_choice(tmp_path):
    (tmp_path / "a.conll").write_text("雨 B-cause\n风 B-cause\n致 O\n灾 B-effect\n")
    [document] = labelled(tmp_path / "a.conll")
    assert (document.text, len(document.spans), document.pairs) == ("雨风致灾", 3, ())


def test_doccano(tmp_path):
    def entity(number, label, start, end):
        return {"id": number, "label": label, "start_offset": start, "end_offset": end}

    entities = [entity(1, "cause", 3, 7), entity(2, "effect", 12, 16)]  # UTF-16 units, and a stray space
    path = write_lines(
        tmp_path / "all.jsonl",
        *(
            {"text": "😤 rain made mud", "entities": entities, "relations": [{"from_id": a, "to_id": b, "type": kind}]}
            for a, b, kind in [(1, 2, "Rel_CE"), (2, 1, "caused by"), (1, 2, "Rel_Zero")]
        ),
        {"text": "all is well", "entities": [entity(1, "non-causal", 0, 11)], "relations": []},
        {"text": "rain made mud", "label": [[0, 4, "cause"]]},
    )
    documents = labelled(path)
    assert list(map(said, documents)) == [[("rain", "mud")], [("rain", "mud")], [], [], []]
    assert [len(document.spans) for document in documents] == [2, 2, 0, 0, 1]
    with ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(path, "admin.jsonl")
    assert labelled(tmp_path / "export.zip") == documents


def test_brat(tmp_path):
    (tmp_path / "a.txt").write_text("Rain fell hard so we left. Smoke means fire, then ash.")
    lines = [
        "T1\tArgument 0 4;10 14\tRain hard",
        "T2\tConsequence 15 17\tso",
        "T3\tArgument 18 25\twe left",
        "E1\tConsequence:T2 Cause:T1 Effect:T3",
        "T4\tEffect 27 32\tSmoke",
        "T5\tCause 39 43\tfire",
        "R1\tCauses Arg1:T5 Arg2:T4",
        "T6\tNonCausal 45 49\tthen",
        "T7\tArgument 50 53\tash",
        "E2\tNonCausal:T6 Arg0:T5 Arg1:T7",
        "#1\tAnnotatorNotes T1\tunsure",
    ]
    (tmp_path / "a.ann").write_text("\n".join(lines))
    [document] = labelled(tmp_path)
    assert sorted(said(document)) == [("Rain fell hard", "we left"), ("fire", "Smoke")]
    assert (len(document.spans), document.pairs[-1].signal.text) == (4, "so")
    (tmp_path / "a.txt").write_text("The rain fell hard so we left. Smoke means fire, then ash.")
    with pytest.raises(CisanError, match="a.ann: line 1: the offsets give"):
        labelled(tmp_path / "a.txt")


def test_markup_may_overlap():
    document = from_markup("<c2><c>Hail</c> <e><s>broke</s> it</e></c2>, <e2>ending play</e2>.")
    assert said(document) == [("Hail", "broke it"), ("Hail broke it", "ending play")]
    with pytest.raises(CisanError, match="<e> must open and close once"):
        from_markup("<c>Hail</c> fell.")


def test_real_tool_exports(corpora):
    for tool, texts, pairs in ("doccano", 453, 310), ("brat", 1, 25):
        documents = labelled(corpora / "tool-exports" / tool)
        assert (len(documents), sum(len(document.pairs) for document in documents)) == (texts, pairs)
