// What the reader has chosen, and the page that follows from it.

const LINKS_PER_STEP = 22, MOST_STEPS = 6;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const sources = [...new Set(allQuotes.map((quote) => quote.source))].sort(byName);
const hasPairs = allQuotes.some(isPair);
const hasSubjects = allQuotes.some((quote) => quote.subject && !isPair(quote));
const spansName = hasSubjects ? "Reasons by subject" : NO_SUBJECT;

// `focus` is the node whose chain is drawn. `chosen` is what the panel quotes, and `opener` the button that chose it.
const state = { isMap: hasPairs, focus: null, steps: 1, chosen: null, opener: null };
let quotes, pairs, spans, net;

const byKey = (key) => [...document.querySelectorAll("[data-key]")].find((button) => button.dataset.key === key);

function choose(chosen, changes) {
  Object.assign(state, { chosen, opener: document.activeElement.dataset.key }, changes);
  if (state.isMap) renderMap();
  byId("diagram").querySelector(chosen.key ? ".pill.chosen" : ".node.chosen")?.scrollIntoView({ block: "nearest" });
  renderPanel();
  byId("chosen").focus({ preventScroll: true });
  byId("panel").scrollIntoView({ block: "nearest" });
}

function chooseNode(node) {
  const holds = (quote) => quote.nodes.includes(node);
  choose({ kind: "Phrase", heading: labels[node], holds }, state.isMap && { focus: node, steps: 1 });
}

function chooseLink({ key, from, to }) {
  choose({ kind: "Link", heading: `${labels[from]} → ${labels[to]}`, key, holds: (quote) => linkKey(quote) === key });
}

function chooseReason(subject, type, node) {
  const holds = (quote) =>
    !isPair(quote) && quote.subject === subject && quote.type === type && quote.nodes[0] === node;
  choose({ kind: [subject, type].filter(Boolean).join(" · "), heading: labels[node], holds });
}

function closeQuotes() {
  state.chosen = null;
  if (state.isMap) renderMap();
  renderPanel();
  (byKey(state.opener) ?? byId("panel").querySelector("h2")).focus();
}

function renderMap() {
  const { focus, steps } = state;
  // The first view fits the window. Each press of "More links" lets it grow, down and to the right.
  const columns = Math.max(fittingColumns(NARROWEST_COLUMN), 4) + 2 * (steps - 1);
  const fits = (links) => Math.max(...layer(links).columnOf.values()) < columns && (steps > 1 || fitsHeight(links));
  const choice = (room) => (focus === null ? overview(net, room) : chainThrough(focus, net, room));
  const links = choice({ most: LINKS_PER_STEP * steps, fits });
  drawDiagram(links, net, { focus, chosenKey: state.chosen?.key, chooseNode, chooseLink });
  byId("map-title").textContent = focus === null ? "Best-supported links" : `Chains through “${labels[focus]}”`;
  byId("shown").textContent = links.length
    ? `Showing ${figure(links.length)} of ${count(net.links.length, "link")}`
    : "No link matches the filters.";
  byId("whole").hidden = focus === null;
  const hasMore = choice({ most: links.length + 1, fits: () => true }).length > links.length;
  byId("more").hidden = !hasMore || steps === MOST_STEPS;
}

function renderPanel() {
  const { chosen, isMap } = state;
  if (chosen) showQuotes(chosen.kind, chosen.heading, quotes.filter(chosen.holds), closeQuotes);
  else if (isMap) showRankings([["Top causes", "cause", pairs, 0], ["Top effects", "effect", pairs, 1]], chooseNode);
  else showRankings([[hasSubjects ? "Top reasons" : "Top spans", "cause", spans, 0]], chooseNode);
  byId("panel").scrollTop = 0;
}

function render(changes) {
  Object.assign(state, changes);
  for (const [name, isShown] of [["map", state.isMap], ["reasons", !state.isMap]]) {
    byId(name).hidden = !isShown;
    byId(`show-${name}`).ariaPressed = isShown;
  }
  if (state.isMap) renderMap();
  else showReasons(spans, chooseReason);
  renderPanel();
}

function applyFilters(changes) {
  const lowest = byId("score").valueAsNumber;
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  quotes = filterQuotes({ words, lowest, source: sources[byId("source").selectedIndex - 1] });
  pairs = quotes.filter(isPair);
  spans = quotes.filter((quote) => !isPair(quote));
  net = network(pairs);
  byId("lowest").textContent = lowest.toFixed(2);
  byId("show-reasons").textContent = `${spansName} (${figure(spans.length)})`;
  const found = new Set(quotes.map((quote) => quote.source).filter(Boolean)).size;
  byId("totals").textContent = [
    hasPairs && count(pairs.length, "cause–effect pair"),
    spans.length && (hasSubjects ? count(spans.length, "reason") : `${count(spans.length, "span")} in no pair`),
    found && count(found, "source"),
    quotes.length < allQuotes.length && `${figure(allQuotes.length - quotes.length)} hidden by the filters`,
  ].filter(Boolean).join(" · ");
  render(changes);
}

// Typing and dragging send events faster than a large map is drawn, so only the last of a burst counts.
function soon(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 80);
  };
}

function setUpFilters() {
  const scores = allQuotes.map((quote) => quote.score).filter((score) => score !== null);
  const min = Math.floor(scores.reduce((a, b) => Math.min(a, b), 0));
  Object.assign(byId("score"), { min, max: Math.ceil(scores.reduce((a, b) => Math.max(a, b), 1)), value: min });
  for (const name of ["All sources", ...sources]) byId("source").add(new Option(name || "No source"));
  byId("score-filter").hidden = !scores.length;
  byId("source-filter").hidden = sources.length < 2;
  byId("search").oninput = soon(() => applyFilters({ focus: null, chosen: null, steps: 1 }));
  byId("score").oninput = byId("source").onchange = soon(applyFilters);
}

function setUpButtons() {
  // These two may hide themselves, and focus must not be lost with them.
  const redraw = (changes) => {
    render(changes);
    if (document.activeElement.hidden || document.activeElement === document.body) byId("map-title").focus();
  };
  byId("whole").onclick = () => redraw({ focus: null, chosen: null, steps: 1 });
  byId("more").onclick = () => redraw({ steps: state.steps + 1 });
  byId("skip").onclick = () => byId("panel").querySelector("h2").focus();
  byId("views").hidden = !hasPairs || allQuotes.every(isPair);
  byId("show-map").onclick = () => render({ isMap: true, chosen: null });
  byId("show-reasons").onclick = () => render({ isMap: false, chosen: null });
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && state.chosen && target !== byId("search")) closeQuotes();
  });
  // Phones resize when their address bar slides away, which is no reason to redraw.
  let width = innerWidth;
  addEventListener("resize", soon(() => {
    if (width !== innerWidth && state.isMap) renderMap();
    width = innerWidth;
  }));
}

setUpFilters();
setUpButtons();
applyFilters();
