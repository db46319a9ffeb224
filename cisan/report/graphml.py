"""The map as GraphML, under the attribute names that Gephi shows."""

from collections import Counter, defaultdict
from pathlib import Path

import networkx

from cisan.formats.text import xml_safe

from .graph import Graph, Quote


def write_graphml(graph: Graph, path: Path, title: str) -> None:
    network = networkx.MultiDiGraph(name=xml_safe(title))  # a reason may have several types for one subject
    mentions = Counter(node for _, nodes in graph.quotes for node in nodes)
    for node, label in enumerate(graph.labels):
        network.add_node(f"n{node}", label=xml_safe(label), kind="phrase", mentions=mentions[node])

    subjects = Counter(quote.subject for quote, _ in graph.quotes if quote.subject and not quote.is_pair)
    names = {subject: f"s{number}" for number, subject in enumerate(subjects)}
    for subject, name in names.items():
        network.add_node(name, label=xml_safe(subject), kind="subject", mentions=subjects[subject])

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
            **{name: xml_safe(text) for name, text in texts.items()},
            **({} if best.score is None else {"score": float(best.score)}),
        )
    networkx.write_graphml_xml(network, path, named_key_ids=True)
