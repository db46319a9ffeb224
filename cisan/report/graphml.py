"""The map as GraphML, under the attribute names that Gephi shows."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import networkx

from .graph import Graph, Quote

NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_graphml(graph: Graph, path: Path, title: str) -> None:
    network = networkx.MultiDiGraph(name=_legal(title))  # a reason may have several types for one subject
    mentions = Counter(node for _, nodes in graph.quotes for node in nodes)
    for node, label in enumerate(graph.labels):
        network.add_node(f"n{node}", label=_legal(label), kind="phrase", mentions=mentions[node])

    subjects = Counter(quote.subject for quote, _ in graph.quotes if quote.subject and not quote.is_pair)
    names = {subject: f"s{number}" for number, subject in enumerate(subjects)}
    for subject, name in names.items():
        network.add_node(name, label=_legal(subject), kind="subject", mentions=subjects[subject])

    links: dict[tuple[str, str, str], list[Quote]] = defaultdict(list)
    for quote, nodes in graph.quotes:
        if quote.is_pair:
            links[f"n{nodes[0]}", f"n{nodes[1]}", "causes"].append(quote)
        elif quote.subject:
            links[f"n{nodes[0]}", names[quote.subject], quote.spans[0].label].append(quote)
    for number, ((start, end, label), quotes) in enumerate(links.items()):
        best = max(quotes, key=lambda quote: quote.score or 0)
        texts = {"label": label, "quote": best.sentence.text, "place": best.place}
        network.add_edge(
            start,
            end,
            f"e{number}",
            weight=float(len(quotes)),
            **{name: _legal(text) for name, text in texts.items()},
            **({} if best.score is None else {"score": float(best.score)}),
        )
    networkx.write_graphml_xml(network, path, named_key_ids=True)


def _legal(text: str) -> str:
    """XML cannot hold most control characters or half an emoji, even escaped."""
    return NOT_XML.sub("\ufffd", text)
