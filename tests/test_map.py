"""The graph behind the map, and its GraphML."""

from dataclasses import replace

import networkx
import pytest

from cisan import CisanError, Document, Span
from cisan.formats.markup import from_markup
from cisan.report.graph import build_graph
from cisan.report.writing import write_report


def caused(cause, effect, score=None, **source):
    document = from_markup(f"It was Monday. Then <c>{cause}</c> <s>caused</s> <e>{effect}</e>. We went home.")
    return replace(document, pairs=(replace(document.pairs[0], score=score),), source=source)


def reason(subject, words, label, score=None):
    text = f"{subject} fell on {words}."
    return Document(text, (Span.of(text, text.index(words), len(text) - 1, label, score),), subject=subject)


def links(*documents):
    graph = build_graph(documents)
    return [tuple(graph.labels[node] for node in nodes) for _, nodes in graph.quotes]


def test_causes_and_effects_share_nodes_under_their_commonest_wording():
    assert links(
        caused("rust", "the pump failure"),
        caused("The  pump\nfailure", "a flood"),
        caused("the pump failure", "pump failure"),
    ) == [("rust", "the pump failure"), ("the pump failure", "a flood"), ("the pump failure", "the pump failure")]


def test_the_order_of_documents_changes_no_merge():
    documents = [caused(cause, "delays") for cause in ("rain", "heavy rain", "rainfall", "snow", "the rain")]
    assert links(*documents) == links(*documents[::-1])[::-1]


def test_pronouns_join_no_texts():
    graph = build_graph([caused("rust", "this"), caused("this", "a flood"), caused("IT", "a"), caused("IT", "b")])
    assert sorted(graph.labels) == ["IT", "a", "a flood", "b", "rust", "this", "this"]


def test_only_spans_outside_every_pair_are_quoted_alone():
    document = caused("rust", "a leak")
    spans = (*document.spans, document.pairs[0].signal, Span.of(document.text, 7, 13, "Cause"))
    assert links(replace(document, spans=spans)) == [("rust", "a leak"), ("Monday",)]


def test_graphml(tmp_path):
    odd = '=1+1 <b>&"\x00\x1b\ud83d\uffff😤'
    documents = [
        caused("rust", "pump failure", 0.5, file="a.csv", row=2),
        caused("rust", "the pump broke down", 0.9, file="a.csv", row=3),
        caused(odd, "rust", float("nan")),
        reason("Acme", "rust", "Plant"),
        reason("Acme", "rust", "Weather"),
    ]
    write_report(documents, tmp_path / "map.GraphML", title=odd)
    network = networkx.read_graphml(tmp_path / "map.GraphML")
    name = dict(network.nodes(data="label"))
    edges = {(name[start], data["label"], name[end]): data for start, end, data in network.edges(data=True)}
    assert {edge: data["weight"] for edge, data in edges.items()} == {
        ("rust", "causes", "pump failure"): 2,
        ('=1+1 <b>&"' + "\ufffd" * 4 + "😤", "causes", "rust"): 1,
        ("rust", "Plant", "Acme"): 1,
        ("rust", "Weather", "Acme"): 1,
    }
    best = edges["rust", "causes", "pump failure"]
    assert (best["score"], best["place"]) == (0.9, "a.csv, row 3")
    assert best["quote"] == "Then rust caused the pump broke down."


def test_another_suffix_is_refused_before_anything_is_read(tmp_path):
    documents = iter([caused("rust", "a leak")])
    with pytest.raises(CisanError, match=r"ends in \.html or \.graphml"):
        write_report(documents, tmp_path / "map.pdf")
    assert list(documents)


def test_results_with_nothing_to_map_leave_the_old_file(tmp_path):
    (tmp_path / "map.html").write_text("old")
    with pytest.raises(CisanError, match="no pairs and no spans.*cisan extract"):
        write_report([Document("A quiet day.")], tmp_path / "map.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
