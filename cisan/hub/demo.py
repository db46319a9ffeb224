"""The page of `cisan demo` and of a Space. A visitor's text lives in that visitor's session, and on no shared path."""

import logging
import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cisan.formats.limits import MEBIBYTE
from cisan.formats.options import Options
from cisan.formats.parsing import parse
from cisan.formats.reading import documents_or_raise, named
from cisan.formats.writing import write
from cisan.model.document import Document, whole_characters
from cisan.model.errors import CisanError, require
from cisan.model.extractor import Extractor
from cisan.model.highlight import COLOURS, OTHER_COLOUR, to_html
from cisan.model.subjects import has_subject
from cisan.runtime.loading import load
from cisan.runtime.locating import Model, built_in_name

# One visitor is served at a time, so none may ask for much.
UPLOAD_MB, MOST_CHARACTERS, MOST_SHOWN, MOST_SESSIONS = 10, 100_000, 50, 200
DOWNLOADS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines"}
EXAMPLE = (
    "A blocked strainer starved the pumps of water, which caused the chillers to trip. The night shift arrived at "
    "02:40. Forty racks shut down because the inlet air passed 35 °C."
)
HINT = '<p class="hint">Paste some text or drop a file. What is found appears here.</p>'
STYLE = """
.gradio-container { width: 100%; max-width: 1280px !important; margin: auto; }
#heading h1 { margin: 0 0 4px; font-size: 26px; letter-spacing: -.015em; }
#heading p, #result :is(.hint, h2, small) { color: var(--block-title-text-color); }
#heading .html-container, #result .html-container { padding: 0; }
#file .wrap { min-height: 0; padding-top: 24px; font-size: 14px; flex-flow: row wrap; gap: 0 6px; }
#file .icon-wrap { display: none; }
#result { --rule: 1px solid var(--border-color-primary); overflow-wrap: anywhere; }
#result :is(article, .hint, .note, .problem) {
  margin: 0 0 12px; padding: 14px 18px; border: var(--rule); border-radius: 8px;
}
#result article { font-size: 15px; background: var(--block-background-fill); }
#result .hint { padding: 72px 18px; border-style: dashed; text-align: center; }
#result :is(.note, .problem) { padding: 8px 14px; border-left: 4px solid #d9a013; }
#result .problem { border-left-color: #d33; }
#result header { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-bottom: 12px; }
#result header span { padding: 1px 8px; border-radius: 4px; font-size: 13px; }
#result nav { display: flex; flex-wrap: wrap; align-items: center; gap: 6px; margin-left: auto; }
#result nav a {
  padding: 3px 10px; border: var(--rule); border-radius: 6px; text-decoration: none;
}
#result h2 { margin: 0 0 6px; font-size: 13px; }
#result ul { margin: 12px 0 0; padding: 0; list-style: none; }
#result ul:empty { display: none; }
#result li { position: relative; margin: 0; padding: 7px 44px 7px 0; border-top: var(--rule); }
#result small { position: absolute; top: 9px; right: 0; font-variant-numeric: tabular-nums; }
"""

logger = logging.getLogger("cisan")


class Upload(NamedTuple):
    name: str
    data: bytes


def serve(model: Model, port: int | None) -> None:
    """Serve the page on loopback until interrupted. With no port, Gradio takes the first free one from 7860."""
    if port is not None and not 0 < port < 65536:
        raise CisanError(f"there is no port {port}; give one from 1 to 65535")
    # These can also open folders, a code editor or a tunnel, and not all of them yield to an argument.
    for variable in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[variable]
    launch(model, "127.0.0.1", port)


def launch(model: Model, host: str | None = None, port: int | None = None) -> None:
    """Serve the page. With no host and port, they are those that the environment gives Gradio, as on a Space."""
    with TemporaryDirectory(prefix="cisan-demo-") as scratch:
        # Gradio serves all that is in this folder, and by default shares it with every other Gradio app.
        os.environ |= {"GRADIO_TEMP_DIR": scratch, "GRADIO_ANALYTICS_ENABLED": "False"}
        gradio = require("gradio", "gradio")
        page = _page(gradio, load(model), built_in_name(model) or Path(model or "").resolve().name)
        try:
            page.launch(
                server_name=host,
                server_port=port,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                theme=gradio.themes.Base(neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono="monospace"),
                css=STYLE,
                footer_links=[],
                max_file_size=10 * UPLOAD_MB * MEBIBYTE,  # Gradio refuses with no reason, so this is only a backstop
                state_session_capacity=MOST_SESSIONS,
                **dict.fromkeys(("enable_monitoring", "mcp_server", "pwa", "run_history", "ssr_mode"), False),
            )
        except OSError:
            raise CisanError("the port is taken, or closed to this user; choose another --port") from None
        print(f"The page is at {page.local_url} (Ctrl+C stops it)", flush=True)
        page.block_thread()


def _page(gradio: Any, extractor: Extractor, name: str) -> Any:
    reads_subject = extractor.config.reads_subject
    example = EXAMPLE if not reads_subject and "English" in (extractor.config.languages or ["English"]) else ""
    # `delete_cache` sweeps up uploads that never reach `take`.
    with gradio.Blocks(title=f"cisan: {name}", analytics_enabled=False, delete_cache=(60, 300)) as page:
        what = "the reasons that a text gives about a subject" if reads_subject else "what causes what in a text"
        heading = f"<h1>Causes and effects</h1><p>The cisan model <b>{escape(name)}</b> marks {what}.</p>"
        gradio.HTML(heading, elem_id="heading")
        with gradio.Row():
            with gradio.Column(scale=2):
                text = gradio.Textbox(example, label="Text", lines=7, max_lines=14)
                subject = gradio.Textbox(
                    "", label="Subject", placeholder="A brand or other name", visible=reads_subject
                )
                button = gradio.Button("Find causes", variant="primary")
                threshold = gradio.Slider(
                    0, 1, extractor.threshold, step=0.01, label="Threshold", info="The lowest score to show"
                )
                file = gradio.File(label=f"Or a document or table, up to {UPLOAD_MB} MB", height=100, elem_id="file")
                column = gradio.Textbox("", label="Text column", placeholder="If a table has several")
            with gradio.Column(scale=3):
                result = gradio.HTML(answer(extractor, example, None, "", "", extractor.threshold), elem_id="result")
        upload = gradio.State()
        # Gradio's check crashes on an emptied number box. The extractor has its own.
        threshold.preprocess = lambda value: value

        def take(path: str) -> tuple[Upload, None, str]:
            """Move the file into the session: on disk, anyone with its address could fetch it."""
            with Path(path).open("rb") as stream:
                taken = Upload(Path(path).name, stream.read(UPLOAD_MB * MEBIBYTE + 1))
            Path(path).unlink()
            return taken, None, ""

        def forget(request: gradio.Request) -> None:
            """Gradio would keep a closed tab's last result until newer sessions push it out."""
            page.state_holder.session_data.pop(request.session_hash, None)

        taken = file.upload(take, file, [upload, file, text], api_visibility="private")
        show, inputs = partial(answer, extractor), [text, upload, column, subject, threshold]
        in_turn = {"trigger_mode": "always_last", "concurrency_id": "model", "concurrency_limit": 1}
        for on in button.click, text.submit, subject.submit, column.submit, threshold.change, taken.success:
            on(show, inputs, result, api_visibility="private", **in_turn)
        page.unload(forget)
    return page


def answer(
    extractor: Extractor, text: str, upload: Upload | None, column: str, subject: str, threshold: float | None
) -> str:
    """The findings in the text or, if that is blank, in the file, as HTML."""
    try:
        with _notes() as notes:
            if not (documents := _documents(text, upload, column)):
                return HINT
            lacks_subject = any(document.text.strip() and not has_subject(document) for document in documents)
            if extractor.config.reads_subject and lacks_subject and not subject.strip():
                raise CisanError("this model reads a text for a subject; fill in Subject")
            results = list(extractor.stream(documents, threshold, subject.strip() or None))
        return whole_characters(_summary(results) + "".join(map(_note, notes)) + _articles(results))
    except CisanError as error:
        return whole_characters(_note(str(error).replace("with --text-column", "under Text column"), "problem"))


def _documents(text: str, upload: Upload | None, column: str) -> list[Document]:
    documents = [Document(text)] if text.strip() else []
    if upload and not documents:
        if len(upload.data) > UPLOAD_MB * MEBIBYTE:
            raise CisanError(f"{upload.name}: this page takes up to {UPLOAD_MB} MB; split it, or use cisan extract")
        outcomes = parse(upload.data, Path(upload.name).suffix.lower(), upload.name, Options(column.strip() or None))
        documents = list(documents_or_raise(named(upload.name, outcomes)))
    if sum(len(document.text) for document in documents) > MOST_CHARACTERS:
        raise CisanError(f"this page reads up to {MOST_CHARACTERS:,} characters; give less, or use cisan extract")
    return documents


@contextmanager
def _notes() -> Iterator[list[str]]:
    """What the command line would say goes to the visitor, and not into the server's log."""
    notes: list[str] = []

    def divert(record: logging.LogRecord) -> bool:
        notes.append(record.getMessage())
        return False

    logger.addFilter(divert)
    try:
        yield notes
    finally:
        logger.removeFilter(divert)


def _note(message: str, kind: str = "note") -> str:
    return f'<p class="{kind}" role="alert">{escape(message)}</p>'


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _key(label: str) -> str:
    return f'<span style="background:{COLOURS.get(label.lower(), OTHER_COLOUR)}">{escape(label)}</span>'


def _summary(results: Sequence[Document]) -> str:
    counts = {"pair": sum(len(it.pairs) for it in results), "span": sum(len(it.unpaired_spans) for it in results)}
    found = " and ".join(_count(number, noun) for noun, number in counts.items() if number)
    where = f" in {_count(len(results), 'text')}" if len(results) > 1 else ""
    legend = "".join(map(_key, sorted({span.label for document in results for span in document.spans})))
    links = f"<nav>Download {''.join(_links(results))}</nav>" if found else ""
    return f"<header><strong>{found or 'Nothing found at this threshold'}{where}</strong>{legend}{links}</header>"


def _links(results: Sequence[Document]) -> Iterator[str]:
    """Each link holds its whole file, so that the server keeps none."""
    with TemporaryDirectory() as folder:
        for suffix, title in DOWNLOADS.items():
            try:
                write(results, path := Path(folder, f"causes.{suffix}"))
            except CisanError:  # a cell is too long for Excel
                yield f"<s>{title}</s>"
                continue
            address = f"data:application/octet-stream;base64,{b64encode(path.read_bytes()).decode()}"
            yield f'<a download="{path.name}" href="{address}">{title}</a>'


def _articles(results: Sequence[Document]) -> str:
    """Of many texts, only those with findings."""
    shown = [document for document in results if document.spans or len(results) == 1]
    articles = []
    for document in shown[:MOST_SHOWN]:
        title = " · ".join(filter(None, (document.place, document.subject)))
        # Labels other than cause and effect share a colour, so they are spelt out.
        spans = "".join(
            f"<li>{_key(span.label)} {escape(span.text)} <small>{span.score or 0:.2f}</small></li>"
            for span in document.unpaired_spans
        )
        articles.append(
            f"<article>{title and f'<h2>{escape(title)}</h2>'}{to_html(document)}<ul>{spans}</ul></article>"
        )
    if len(shown) > MOST_SHOWN:
        articles.append(_note(f"The downloads hold {_count(len(shown) - MOST_SHOWN, 'more text')} with findings."))
    return "".join(articles)
