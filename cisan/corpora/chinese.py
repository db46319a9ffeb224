"""Readers of the Chinese corpora."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span

QUESTIONS = {CAUSE: "原因", EFFECT: "结果", SIGNAL: "中心词"}


def read_cec(folder: Path) -> Iterator[Document]:
    """One record for each sentence that holds both events of a causal relation."""
    for path in sorted(folder.glob("*/*.xml")):
        article = ElementTree.parse(path)
        links = [
            (cause, effect)
            for relation in article.iterfind(".//eRelation[@relType='Causal']")
            for cause in _event_numbers(relation.attrib["cause_eid"])
            for effect in _event_numbers(relation.attrib["effect_eid"])
        ]
        for number, sentence in enumerate(article.iter("Sentence"), 1):
            text, events = _flatten(sentence)
            pairs = [
                Pair(Span.of(text, *events[cause], CAUSE), Span.of(text, *events[effect], EFFECT))
                for cause, effect in links
                if cause != effect and cause in events and effect in events
            ]
            if pairs:
                yield Document(text, id=f"{path.stem}#{number}", metadata={"group": path.stem}).with_pairs(pairs)


def _event_numbers(ids: str) -> list[int]:
    """Ids come as lists (`e8,e9`), as ranges (`e17-e18`), and once as `26e`."""
    ranges = ([int(number) for number in re.findall(r"\d+", part)] for part in ids.split(","))
    return [number for ends in ranges if ends for number in range(ends[0], ends[-1] + 1)]


def _flatten(sentence: ElementTree.Element) -> tuple[str, dict[int, tuple[int, int]]]:
    """The text without indentation, and each event from its nearest Participant or Object through its Denoter."""
    text = ""
    events: dict[int, tuple[int, int]] = {}

    def walk(element: ElementTree.Element) -> None:
        nonlocal text
        text += (element.text or "").strip()
        actor = None
        for child in element:
            start = len(text)
            walk(child)
            if child.tag.title() in ("Participant", "Object"):
                actor = start
            elif child.tag == "Denoter" and len(text) > start:
                for number in _event_numbers(element.get("eid", "")):
                    events.setdefault(number, (start if actor is None else actor, len(text)))
            text += (child.tail or "").strip()

    walk(sentence)
    return text, events


def read_zh_financial(path: Path) -> Iterator[Document]:
    """A side runs from the first to the last of its answers."""
    for number, line in enumerate(path.read_text("utf-8").strip().split("\n"), 1):
        record = json.loads(line)
        text, pairs = record["text"], []
        for questions in record["qas"]:
            sides = {}
            for side, prefix in QUESTIONS.items():
                asked = (question for question in questions if question["question"].startswith(prefix))
                answers = (answer for question in asked for answer in question["answers"] if answer["text"])
                found = sorted(_locate(text, answer) for answer in answers)
                if found := found[:1] if side == SIGNAL else found:
                    sides[side] = Span.of(text, found[0][0], max(end for _, end in found), side)
            if CAUSE in sides and EFFECT in sides:
                pairs.append(Pair(sides[CAUSE], sides[EFFECT], sides.get(SIGNAL)))
        yield Document(text, id=f"{path.stem}-{number}").with_pairs(pairs)


def _locate(text: str, answer: dict[str, Any]) -> tuple[int, int]:
    """A few offsets miss their answer, so its nearest occurrence counts."""
    places = [match.start() for match in re.finditer(f"(?={re.escape(answer['text'])})", text)]
    start = min(places, key=lambda place: abs(place - answer["start"]), default=answer["start"])
    return start, start + len(answer["text"])
