"""Labels, as annotation tools export and import them."""

import json
import re
from dataclasses import replace
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pytest
from label_studio_sdk.label_interface import LabelInterface

import cisan
from cisan import CisanError, Document, Pair, Span
from cisan.cli import main
from cisan.formats.links import trimmed
from cisan.formats.markup import from_markup
from tests import tiny
from tests.tiny import said, write_lines

CONLL = "-DOCSTART- -X- O\n\n# id = 1\nHeavy JJ B-Cause\nrain NN I-Cause\nmade VB O\nmud NN B-Effect\n\nFine JJ O\n"


def labelled(path):
    return list(cisan.read(path, labelled=True))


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


def region(key, start, end, label):
    return {"id": key, "type": "labels", "value": {"start": start, "end": end, "labels": [label]}}


def test_label_studio(tmp_path, caplog):
    def task(direction, **state):
        relation = {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction}
        annotation = {"result": [region("a", 2, 6, "Event"), region("b", 12, 15, "Event"), relation], **state}
        return {"id": 1, "data": {"body": "😤 rain made mud all over"}, "annotations": [annotation]}

    tasks = [task("right"), task("left"), task("right", was_cancelled=True), {"data": {"body": "not yet read at all"}}]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    assert list(map(said, labelled(tmp_path))) == [[("rain", "mud")], [("mud", "rain")]]
    assert "2 tasks have no annotation" in caplog.text
    assert len(list(cisan.read(tmp_path))) == 4
    write_lines(tmp_path / "export.json", {"text": "rain", "label": [], "annotator": 1, "annotation_id": 1})
    with pytest.raises(CisanError, match="JSON-MIN"):
        labelled(tmp_path)


def test_other_names_are_mapped_before_arrows_are_read(tmp_path):
    result = [
        region("a", 0, 3, "OUTCOME"),
        region("b", 9, 13, "Reason"),
        {"type": "relation", "from_id": "a", "to_id": "b"},
    ]
    path = write_lines(tmp_path / "a.json", {"data": {"text": "mud from rain"}, "annotations": [{"result": result}]})
    flags = ["--label-map", "reason=cause, Outcome=effect", "--out", str(tmp_path / "b.jsonl")]
    assert main(["convert", str(path), *flags]) == 0
    assert list(map(said, labelled(tmp_path / "b.jsonl"))) == [[("rain", "mud")]]


def odd_documents(count):
    """Emoji, line breaks, chains, overlapping pairs and a loose span."""
    random = Random(0)
    for number in range(count):
        text = (tiny.odd_text(random) + " 😤 a b c d e").replace("\ud83d", "</script>")
        starts = sorted(random.sample([match.start() for match in re.finditer(r"(?<!\S)\S", text)], 6))

        def span(first, last, label, text=text, starts=starts):
            return trimmed(Span.of(text, starts[first], starts[last], label))

        pairs = [
            Pair(span(0, 1, "cause"), span(2, 3, "effect"), span(1, 2, "signal")),
            Pair(span(0, 3, "cause"), span(4, 5, "effect"), span(3, 4, "signal")),
            Pair(span(2, 3, "cause"), span(4, 5, "effect")),
            Pair(span(0, 1, "cause"), span(3, 5, "effect")),
        ]
        yield Document(text, (span(1, 4, "Hazard"),), id=f"d{number:02}").with_pairs(pairs)
    yield Document("Nothing here.", id="none")


@pytest.mark.parametrize("format", ["label-studio", "doccano", "brat", "conll"])
def test_each_format_round_trips(tmp_path, format):
    documents = list(odd_documents(60))
    cisan.write(documents, tmp_path / "labels", format)
    assert labelled(tmp_path / "labels") == documents


def test_zipped_brat(tmp_path):
    documents = list(odd_documents(2))
    cisan.write(documents, tmp_path / "brat", "brat")
    with ZipFile(tmp_path / "brat.zip", "w") as archive:
        for path in (tmp_path / "brat").iterdir():
            archive.write(path, f"project/{path.name}")
    assert labelled(tmp_path / "brat.zip") == documents


def test_corrected_conll_tags_win_over_the_comment(tmp_path):
    path = tmp_path / "a.conll"
    cisan.write([from_markup("Heavy <c>rain</c> made <e>mud</e>.")], path, "conll")
    path.write_text(path.read_text().replace("Heavy\tO", "Heavy\tB-cause").replace("rain\tB", "rain\tI"))
    assert list(map(said, labelled(path))) == [[("Heavy rain", "mud")]]


def test_label_studios_own_sdk_takes_predictions_under_the_documented_config(tmp_path):
    manual = (Path(__file__).parents[1] / "docs/labelling.md").read_text("utf-8")
    interface = LabelInterface(re.search(r"```xml\n(.*?)```", manual, re.DOTALL)[1])
    interface.validate()
    gold = from_markup("😤 <c>Rain</c> <s>made</s> <e>mud</e>.")
    cisan.write([replace(gold, spans=tuple(replace(s, score=0.9) for s in gold.spans))], tmp_path / "a", "label-studio")
    [task] = json.loads((tmp_path / "a").read_text("utf-8"))
    [prediction] = task["predictions"]
    assert interface.validate_task({"data": task["data"]}) and interface.validate_prediction(prediction)
    prediction["result"][0]["value"]["labels"] = ["unknown"]
    assert not interface.validate_prediction(prediction)
    assert list(map(said, cisan.read(tmp_path / "a"))) == [[("Rain", "mud")]]


def test_check_names_each_problem_with_its_line(encoders, tmp_path, capfd):
    fine = from_markup("<c>The storm</c> caused <e>the leak</e>.").to_record()
    outside = {"text": "rain", "spans": [{"start": 0, "end": 9, "label": "cause"}]}
    inside_a_word = from_markup("<c>The fi</c>re caused <e>the leak</e>.").to_record()
    train = write_lines(tmp_path / "train.jsonl", fine, outside, fine, inside_a_word, outside)
    test = write_lines(tmp_path / "test.jsonl", {"text": "the storm  caused the leak."})
    assert main(["check", str(train), str(test), "--model", encoders["bert"]]) == 1
    shown = capfd.readouterr().out.replace(f"{tmp_path}/", "")
    for line in [
        "texts: 3",
        "train.jsonl: line 2: the span 0-9",
        "train.jsonl: line 5: the span 0-9",
        "train.jsonl, line 3: repeats train.jsonl, line 1",
        "test.jsonl, line 1: also in train.jsonl, line 1",
        "train.jsonl, line 4: The fi → the leak",
    ]:
        assert line in shown
    assert main(["check", str(write_lines(train, fine)), "--model", encoders["bert"]]) == 0
