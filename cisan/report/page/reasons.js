// Spans that belong to no pair, by subject and type: a subject model's reasons, or causes without their effect.

const SUBJECTS_AT_FIRST = 12, REASONS_AT_FIRST = 5;
const NO_SUBJECT = "Spans in no pair";

function showReasons(spans, choose) {
  const typeSection = (subject, type, quotes) =>
    element(
      "section",
      {},
      element("h3", { dir: "auto" }, `${type} · ${figure(quotes.length)}`),
      ranking(
        JSON.stringify([subject, type]),
        type === "effect" ? "effect" : "cause",
        ranked(quotes, (quote) => quote.nodes[0]),
        (node) => choose(subject, type, node),
        REASONS_AT_FIRST,
      ),
    );
  const subjectCard = ([subject, quotes]) =>
    element(
      "article",
      {},
      element("h2", { dir: "auto" }, subject || NO_SUBJECT),
      ...ranked(quotes, (quote) => quote.type).map(([type, own]) => typeSection(subject, type, own)),
    );
  byId("reasons").replaceChildren(
    spans.length
      ? batched("subjects", ranked(spans, (quote) => quote.subject), subjectCard, SUBJECTS_AT_FIRST)
      : element("p", { className: "note" }, "Nothing matches the filters."),
  );
}
