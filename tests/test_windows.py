from itertools import pairwise
from random import Random
from textwrap import fill

import pytest
from transformers import AutoTokenizer

from cisan.model.sentences import paragraphs, sentence_starts
from cisan.model.windows import Windower
from tests import tiny


def windower(name, length, reach):
    return Windower(AutoTokenizer.from_pretrained(name).backend_tokenizer, length, reach)


@pytest.mark.parametrize("family", tiny.FAMILIES[:3])
@pytest.mark.parametrize(("length", "reach"), [(8, 1), (24, 2), (64, 3)])
def test_every_token_is_read_by_the_one_window_that_owns_it(encoders, family, length, reach):
    cut, random = windower(encoders[family], length, reach), Random(0)
    for _ in range(40):
        for paragraph in cut.paragraphs(tiny.odd_text(random)):
            windows = list(cut.windows(paragraph))
            assert max(len(window.ids) for window in windows) <= length
            assert (windows[0].owned.start, windows[-1].owned.stop) == (paragraph.start, paragraph.end)
            assert all(one.owned.stop == other.owned.start for one, other in pairwise(windows))
            for start, end in paragraph.offsets.tolist():
                [owner] = [window for window in windows if end - 1 in window.owned]
                assert any(left < end <= right for left, right in owner.offsets) or start == end


def test_each_sentence_is_read_with_the_one_before(encoders):
    sentences = [f"The {noun} was seen." for noun in tiny.NOUNS]
    text = " ".join(sentences)
    windows = windower(encoders["bert"], 128, reach=2)(text)
    for before, sentence in pairwise(sentences):
        [owner] = [window for window in windows if text.index(sentence) in window.owned]
        assert text.index(before) in owner.sentences


def test_wrapping_changes_no_token(encoders):
    cut = windower(encoders["roberta"], 64, reach=2)
    text = " ".join(document.text for document in tiny.documents(12, seed=3))
    for width in range(40, 100, 7):
        wrapped = fill(text, width).replace("\n", "\r\n")
        assert [window.ids for window in cut(wrapped)] == [window.ids for window in cut(text)]


def test_a_special_token_in_the_text_is_text(encoders):
    [window] = windower(encoders["roberta"], 64, reach=1)("a </s> b <pad>")
    assert not {0, 1, 2} & set(window.ids[1:-1])


def test_a_span_can_end_between_two_marks():
    text = 'Sales rose 5%, costs fell (a lot). They said "stop."'
    ends = {end for window in windower("FacebookAI/roberta-base", 64, reach=2)(text) for end in window.offsets[:, 1]}
    assert {text.index("%") + 1, text.index(")") + 1, len(text) - 1} <= ends


def test_headings_and_list_items_stand_alone():
    text = "# Findings\nThe pump ran dry and\nthen it seized.\n\nCauses\n- low oil\n2. a worn seal\n"
    expected = ["Findings", "The pump ran dry and\nthen it seized.", "Causes", "low oil", "a worn seal"]
    assert [text[start:end] for start, end in paragraphs(text)] == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["下雨了。", "路很滑！", "车停了吗？", "停了。"],
        ["Dr. Lee paid $3.50 on Friday. ", "It rained 😤. ", "We left."],
    ],
)
def test_sentence_starts(sentences):
    text = "".join(sentences)
    assert sentence_starts(text) == [text.index(sentence) for sentence in sentences]
