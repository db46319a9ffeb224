"""The page, in real Chromium."""

import os
import shutil
from dataclasses import replace
from itertools import combinations
from random import Random

import pytest
from playwright.sync_api import expect, sync_playwright

from cisan import Document, Span
from cisan.formats.markup import from_markup
from cisan.report.writing import write_report
from tests.test_map import caused, reason

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
PLANT = [
    caused("rust", "pump failure", 0.9, file="log.xlsx", sheet="May", row=7),
    caused("rust", "the pump broke down", 0.6, file="notes.txt"),
    caused("pump failure", "a flood", 0.8, file="notes.txt"),
    caused("a flood", "mould", None, file="notes.txt"),
    caused("frost", "cracks", 0.55, file="notes.txt"),
]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("install chromium to test the page")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0, args=QUIET
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a map. Any script error, breach of the page's policy or further request fails the test."""
    page, path, trouble = browser.new_page(viewport={"width": 1440, "height": 900}), tmp_path / "map.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_map(documents, title=None):
        write_report(documents, path, title)
        page.goto(path.as_uri())
        return page

    yield open_map
    page.close()
    assert trouble == []


def node(page, label):
    return page.locator(".node", has_text=label)


def boxes(page):
    return page.locator(".node").evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def test_a_chain_runs_left_to_right_and_a_node_refocuses(show):
    page = show(PLANT)
    expect(page.locator("#shown")).to_have_text("Showing 4 of 4 links")
    lefts = [node(page, label).bounding_box()["x"] for label in ("Rust", "Pump failure", "A flood", "Mould")]
    assert lefts == sorted(set(lefts))
    expect(page.get_by_role("region", name="Top causes").get_by_role("button").first).to_have_text("Rust2")

    node(page, "A flood").click()
    expect(page.locator(".node")).to_have_text(["Rust", "Pump failure", "A flood", "Mould"])
    expect(page.locator("blockquote")).to_have_count(2)
    page.get_by_role("button", name="Whole map").click()
    expect(node(page, "Frost")).to_be_visible()


def test_a_link_quotes_each_sentence_with_its_source(show):
    page = show(PLANT)
    page.get_by_role("button", name="Rust leads to Pump failure, 2 quotes").click()
    expect(page.locator("blockquote").first).to_have_text("Then rust caused pump failure.")
    expect(page.locator("blockquote .effect")).to_have_text(["pump failure", "the pump broke down"])
    expect(page.locator("cite")).to_have_text(["log.xlsx, sheet May, row 7", "notes.txt"])


def test_filters(show):
    page = show(PLANT)
    page.get_by_label("Lowest score").fill("0.85")
    expect(page.locator(".node")).to_have_text(["A flood", "Mould", "Rust", "Pump failure"])  # one pair has no score
    expect(page.locator(".pill")).to_have_text(["1", "1"])
    expect(page.locator("#totals")).to_contain_text("3 hidden by the filters")
    page.get_by_label("Lowest score").fill("0")
    page.get_by_label("Source").select_option("log.xlsx, sheet May")
    expect(page.locator(".node")).to_have_text(["Rust", "Pump failure"])
    page.get_by_label("Source").select_option("All sources")
    page.get_by_label("Search").fill("CRACK")
    expect(page.locator(".node")).to_have_text(["Frost", "Cracks"])
    page.get_by_label("Search").fill("(.*")
    expect(page.locator("#shown")).to_have_text("No link matches the filters.")


def test_the_keyboard_alone_reaches_quotes_and_comes_back(show):
    page = show(PLANT)
    link = page.get_by_role("button", name="Rust leads to Pump failure")
    for _ in range(6):  # three filters, the skip button, a node, its link
        page.keyboard.press("Tab")
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Rust → Pump failure")).to_be_focused()
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    expect(page.locator("blockquote")).to_have_count(0)


def test_text_stays_text(show):
    cause = '</script><!--<script>😤 \ud83d x "$data" =SUM(A1) &amp;'
    effect = "<img src=x onerror=console.log(1)>👩‍👩‍👧\u2028'${x}'"
    document = from_markup(f"😤😤 <c>{cause}</c> <s>caused</s> <e>{effect}</e> 😤")
    page = show([replace(document, source={"file": effect}), caused("a", "b")], title="</title><b>$style")
    page.locator(".node").first.click()
    assert page.title() == page.locator("h1").text_content() == "</title><b>$style"
    shown = "all => all.map(one => one.textContent.toWellFormed())"
    assert page.locator("blockquote mark, cite").evaluate_all(shown) == [
        cause.replace("\ud83d", "\ufffd"),
        "caused",
        effect,
        effect,
    ]


def test_loops_and_circles_are_drawn(show):
    page = show([caused("pump failure", "the pump broke down"), caused("debt", "fees"), caused("fees", "debt")])
    for name in "Pump failure leads to Pump failure", "Debt leads to Fees", "Fees leads to Debt":
        page.get_by_role("button", name=name).click()
        expect(page.locator("blockquote")).to_have_count(1)


def test_reasons_by_subject_and_type(show):
    reasons = [("Acme", "higher costs", "Cost"), ("Acme", "a rise in costs", "Cost"), ("Acme", "a recall", "Legal")]
    page = show([reason(*row) for row in [*reasons, ("Bolt", "higher costs", "Cost")]])
    expect(page.locator("article").first.locator("h2, h3")).to_have_text(["Acme", "Cost · 2", "Legal · 1"])
    page.locator("article").first.get_by_role("button", name="Higher costs").click()
    expect(page.locator("blockquote mark")).to_have_text(["higher costs", "a rise in costs"])


def test_spans_in_no_pair_are_counted_and_listed(show):
    page = show([*PLANT, Document("Hail came.", (Span.of("Hail came.", 0, 4, "cause"),))])
    page.get_by_role("button", name="Spans in no pair (1)").click()
    page.locator("article").get_by_role("button", name="Hail").click()
    expect(page.locator("blockquote")).to_have_text("Hail came.")


def test_a_crowded_map_stays_legible_and_keeps_every_quote(show):
    random = Random(0)
    tangle = [caused(*(f"event {int(random.expovariate(0.02))}" for _ in range(2))) for _ in range(1500)]
    page = show(tangle + [caused("rust", "a leak")] * 100)
    for _ in range(2):
        drawn = boxes(page)
        assert len(drawn) > 5
        for a, b in combinations(drawn, 2):
            assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
        expect(page.locator("#shown")).to_contain_text(f"Showing {page.locator('.pill').count()} of 1,")
        page.get_by_role("button", name="More links").click()
    assert len(boxes(page)) > len(drawn)

    node(page, "Rust").click()
    expect(page.locator("blockquote")).to_have_count(40)
    for _ in range(2):
        page.get_by_role("button", name="Show more").click()
    expect(page.locator("blockquote")).to_have_count(100)


def test_dark_and_narrow(show):
    page = show(PLANT)
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.set_viewport_size({"width": 360, "height": 700})
    node(page, "Mould").click()
    expect(page.locator("blockquote")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
