// The side panel: the top causes and effects, or the quotes behind what was chosen.

const TOP = 7;

// Spans may overlap, so the sentence is cut at every edge and each piece takes all the roles that cover it.
function highlighted(quote) {
  const roles = isPair(quote) ? ["cause", "effect", "signal"] : [quote.type === "effect" ? "effect" : "cause"];
  const cuts = [...new Set([0, ...quote.ranges.flat(), quote.sentence.length])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, at) => {
    const text = quote.sentence.slice(cuts[at], end);
    const covering = roles.filter((_, role) => quote.ranges[role]?.[0] <= cuts[at] && end <= quote.ranges[role][1]);
    return covering.length ? element("mark", { className: covering.join(" ") }, text) : text;
  });
  return element("blockquote", { dir: "auto" }, ...pieces);
}

function quoteCard(quote) {
  const kind = !isPair(quote) && (quote.subject ? quote.type : `${quote.type}, in no pair`);
  const about = [quote.place, quote.subject, kind].filter(Boolean).join(" · ");
  const score = quote.score !== null && element("span", {}, `score ${quote.score.toFixed(2)}`);
  return element("figure", {}, highlighted(quote), element("figcaption", {}, element("cite", {}, about), score));
}

function showQuotes(kind, heading, quotes, close) {
  const key = (tone) => element("mark", { className: tone }, tone);
  const legend = quotes.some(isPair) ? [" · ", key("cause"), " ", key("effect")] : [];
  byId("panel").replaceChildren(
    element(
      "div",
      { className: "bar" },
      element("p", { className: "eyebrow" }, kind),
      element("button", { className: "plain", onclick: close, ariaKeyShortcuts: "Escape" }, "Close"),
    ),
    element("h2", { id: "chosen", dir: "auto", tabIndex: -1 }, heading),
    element("p", { className: "note" }, count(quotes.length, "quote"), ...legend),
    batched("quotes", [...quotes].sort((a, b) => (b.score ?? 1) - (a.score ?? 1)), quoteCard),
  );
}

// Each list is a heading, a tone, quotes, and which of a quote's nodes counts.
function showRankings(lists, choose) {
  const sections = lists.map(([heading, tone, quotes, side]) =>
    element(
      "section",
      { ariaLabel: heading },
      element("h2", { tabIndex: -1 }, heading),
      quotes.length
        ? ranking(heading, tone, ranked(quotes, (quote) => quote.nodes[side]), choose, TOP)
        : element("p", { className: "note" }, "Nothing matches the filters."),
    ),
  );
  byId("panel").replaceChildren(...sections);
}
