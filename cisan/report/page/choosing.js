// Which few of thousands of links to draw.

const CANDIDATES = 600, MOST_MISFITS = 40;
const JOINING_BONUS = 1.5; // a link that extends the picture beats a slightly stronger one that stands apart

// Support decides. Among equals, links between busy nodes come first, and then those that score higher.
function merit(link, net) {
  const degree = (node) => (net.outOf.get(node)?.length ?? 0) + (net.into.get(node)?.length ?? 0);
  const reach = Math.min(degree(link.from), degree(link.to)) + Math.log(degree(link.from) + degree(link.to));
  return link.weight + reach / (reach + 5) / 2 + link.score / 100;
}

function strongest(links, net) {
  const offers = links.map((link) => ({ link, merit: merit(link, net) }));
  return offers.sort((a, b) => b.merit - a.merit).slice(0, CANDIDATES);
}

// Takes the best offer again and again, passing over any that would not fit.
function takeBest(offers, { most, fits }, valueOf, taken) {
  const chosen = [];
  let misfits = 0;
  while (offers.length && chosen.length < most && misfits < MOST_MISFITS) {
    const best = offers.reduce((a, b) => (valueOf(b) > valueOf(a) ? b : a));
    offers.splice(offers.indexOf(best), 1);
    if (chosen.includes(best.link)) continue;
    if (fits([...chosen, best.link])) {
      chosen.push(best.link);
      taken(best);
    } else {
      misfits += 1;
    }
  }
  return chosen;
}

function overview(net, room) {
  const shown = new Set();
  const valueOf = ({ link, merit }) => merit * (shown.has(link.from) || shown.has(link.to) ? JOINING_BONUS : 1);
  return takeBest(strongest(net.links, net), room, valueOf, ({ link }) => shown.add(link.from).add(link.to));
}

// What leads to a node and what follows from it. Each step away halves a link's claim.
function chainThrough(node, net, room) {
  const offers = [];
  const ways = [
    { links: net.into, end: "from", seen: new Set(), taken: 0 },
    { links: net.outOf, end: "to", seen: new Set(), taken: 0 },
  ];
  const open = (way, at, steps) => {
    if (way.seen.has(at)) return;
    way.seen.add(at);
    offers.push(...strongest(way.links.get(at) ?? [], net).map((offer) => ({ ...offer, way, steps })));
  };
  for (const way of ways) open(way, node, 0);
  // Dividing by what a side already has keeps a thousand effects from hiding the only cause.
  const valueOf = ({ merit, steps, way }) => merit / 2 ** steps / (1 + way.taken);
  return takeBest(offers, room, valueOf, ({ link, way, steps }) => {
    way.taken += 1;
    open(way, link[way.end], steps + 1);
  });
}
