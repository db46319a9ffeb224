// The quotes that webpage.py stored, and the links that they add up to.

const stored = JSON.parse(byId("data").textContent);
// A label opens with a capital, unless its first word is like "pH" or "iPhone".
const labels = stored.labels.map((label) => label.replace(/^[a-z](?=[a-z'’-]*(\s|$))/, (first) => first.toUpperCase()));
const allQuotes = stored.quotes.map(([nodes, score, ranges, ...numbers]) => {
  const [sentence, source, place, subject, type] = numbers.map((number) => stored.texts[number]);
  return { nodes, score, ranges, sentence, source, place, subject, type };
});
const isPair = (quote) => quote.nodes.length === 2;

function group(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const ranked = (items, keyOf) => [...group(items, keyOf)].sort((a, b) => b[1].length - a[1].length);
const linkKey = (quote) => quote.nodes.join(">");

// Quotes without a score pass any lowest score: they were labelled, not predicted.
function filterQuotes({ words, source, lowest }) {
  const searchable = (quote) =>
    (quote.searchable ??= [quote.sentence, quote.subject, ...quote.nodes.map((node) => labels[node])]
      .join("\n")
      .toLowerCase());
  return allQuotes.filter(
    (quote) =>
      (quote.score === null || quote.score >= lowest) &&
      (source === undefined || quote.source === source) &&
      words.every((word) => searchable(quote).includes(word)),
  );
}

function network(pairs) {
  const links = ranked(pairs, linkKey).map(([key, quotes]) => {
    const [from, to] = quotes[0].nodes;
    const score = quotes.reduce((best, quote) => Math.max(best, quote.score ?? 1), 0);
    return { key, from, to, score, weight: quotes.length };
  });
  return { links, outOf: group(links, (link) => link.from), into: group(links, (link) => link.to) };
}
