// Draws a layout: arrows in SVG, and over them real buttons for nodes and links, which the keyboard can reach.

const NARROWEST_COLUMN = 175, WIDEST_COLUMN = 520, WIDEST_GAP = 110, BOX_SHARE = 0.64;
const ARROW_LENGTH = 9, PILL_SIZE = 24, CANVAS_PADDING = 36, FEWEST_LINKS = 8;

const fittingColumns = (pitch) => Math.max(2, Math.floor((byId("canvas").clientWidth + 25) / pitch));

// The column width at which most of these phrases fit their three lines.
function wishedPitch(links) {
  const lengths = links.flatMap(({ from, to }) => [labels[from].length, labels[to].length]).sort((a, b) => a - b);
  return Math.min(WIDEST_COLUMN, 150 + 2.6 * Math.max(lengths[Math.floor(0.75 * lengths.length)] ?? 0, 20));
}

const layoutOf = (links) => arrange(links, fittingColumns(wishedPitch(links)));

// Whether these links can be seen without scrolling down.
function fitsHeight(links) {
  const room = innerHeight - (byId("canvas").getBoundingClientRect().top + scrollY) - 80; // less legend and margins
  return links.length <= FEWEST_LINKS || layoutOf(links).height <= room;
}

function place(button, key, x, y) {
  button.dataset.key = key;
  Object.assign(button.style, { left: `${x}px`, top: `${y}px` });
  return button;
}

// Links fan out along the side of a box in the order of their other ends, so that they do not cross there.
function ports(routes, end, neighbour) {
  const heights = new Map();
  for (const [box, own] of group(routes.filter(({ stops }) => stops.length > 1), ({ stops }) => stops.at(end))) {
    const step = Math.min(12, (BOX_HEIGHT - 16) / own.length);
    own.sort((a, b) => a.stops.at(neighbour).y - b.stops.at(neighbour).y);
    own.forEach((route, at) => heights.set(route, box.y + (at - (own.length - 1) / 2) * step));
  }
  return heights;
}

// The line of a link, the tip of its arrow, and the way that the arrow points.
function course(route, { leftOf, boxWidth }, exits, entries) {
  const { stops, isBackward } = route;
  if (stops.length === 1) {
    const x = leftOf(stops[0]) + boxWidth / 2, y = stops[0].y - BOX_HEIGHT / 2, peak = y - LOOP_HEIGHT;
    return { d: `M${x + 30},${y}C${x + 30},${peak} ${x - 30},${peak - 4} ${x - 30},${y - 8}`, tip: [x - 30, y, 90] };
  }
  const start = leftOf(stops[0]) + boxWidth, end = leftOf(stops.at(-1));
  let [x, y] = [start + (isBackward ? ARROW_LENGTH : 0), exits.get(route)];
  let d = `M${x},${y}`;
  for (const stop of stops.slice(1)) {
    const isLast = stop === stops.at(-1);
    const [toX, toY] = isLast ? [end - (isBackward ? 0 : ARROW_LENGTH), entries.get(route)] : [leftOf(stop), stop.y];
    d += `C${(x + toX) / 2},${y} ${(x + toX) / 2},${toY} ${toX},${toY}${isLast ? "" : `h${boxWidth}`}`;
    [x, y] = [toX + boxWidth, toY];
  }
  return { d, tip: isBackward ? [start, exits.get(route), 180] : [end, entries.get(route), 0] };
}

// The point nearest the middle of a line where its number covers no other.
function freePoint(line, taken) {
  const points = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8].map((at) => line.getPointAtLength(at * line.getTotalLength()));
  const room = ({ x, y }) => Math.min(PILL_SIZE, ...taken.map((other) => Math.hypot(x - other.x, y - other.y)));
  taken.push(points.reduce((best, point) => (room(point) > room(best) ? point : best)));
  return taken.at(-1);
}

function drawLink(link, { d, tip: [x, y, angle] }, heaviest, choose) {
  const width = 1.4 + 3.2 * Math.sqrt((link.weight - 1) / Math.max(heaviest - 1, 4));
  const arrow = shape("g", { class: "link" });
  const head = `M0,0l${-ARROW_LENGTH - 1},${3.5 + width / 2}v${-7 - width}z`;
  arrow.append(
    shape("path", { class: "line", d, "stroke-width": width }),
    shape("path", { class: "head", d: head, transform: `translate(${x},${y}) rotate(${angle})` }),
    shape("path", { class: "target", d }),
  );
  const ariaLabel = `${labels[link.from]} leads to ${labels[link.to]}, ${count(link.weight, "quote")}`;
  const pill = element("button", { className: "pill", ariaLabel, title: ariaLabel }, figure(link.weight));
  arrow.onclick = pill.onclick = () => choose(link);
  return { link, arrow, pill };
}

function drawNode(node, net, choose) {
  const tone = !net.into.has(node) ? "cause" : net.outOf.has(node) ? "both" : "effect";
  const properties = { className: `node ${tone}`, title: labels[node], onclick: () => choose(node) };
  return element("button", properties, element("span", { dir: "auto" }, labels[node]));
}

function drawDiagram(links, net, { focus, chosenKey, chooseNode, chooseLink }) {
  const diagram = byId("diagram");
  const { boxes, routes, columns, height } = layoutOf(links);
  const room = byId("canvas").clientWidth - CANVAS_PADDING;
  const filling = Math.min(room / (columns - 1 + BOX_SHARE), (room + WIDEST_GAP) / columns);
  const pitch = Math.max(NARROWEST_COLUMN, Math.min(filling, 1.4 * wishedPitch(links)));
  const grid = { boxWidth: Math.max(pitch * BOX_SHARE, pitch - WIDEST_GAP), leftOf: (cell) => cell.column * pitch };
  const width = Math.max(0, (columns - 1) * pitch + grid.boxWidth);
  const sheet = shape("svg", { width, height, "aria-hidden": true });
  diagram.replaceChildren(sheet);
  Object.assign(diagram.style, { width: `${width}px`, height: `${height}px` });

  const [exits, entries] = [ports(routes, 0, 1), ports(routes, -1, -2)];
  const heaviest = Math.max(...links.map((link) => link.weight));
  const taken = [];
  const drawn = routes.map((route) => drawLink(route.link, course(route, grid, exits, entries), heaviest, chooseLink));
  const lightUp = (button, isLit) => {
    const light = (on) => () => drawn.forEach(({ link, arrow }) => arrow.classList.toggle("lit", on && isLit(link)));
    button.onmouseenter = button.onfocus = light(true);
    button.onmouseleave = button.onblur = light(false);
  };
  for (const { link, arrow, pill } of drawn) {
    sheet.append(arrow);
    const { x, y } = freePoint(arrow.firstChild, taken);
    lightUp(place(pill, link.key, x, y), (other) => other === link);
    for (const part of [arrow, pill]) part.classList.toggle("chosen", link.key === chosenKey);
  }
  // Tab goes column by column, from each node to the links that leave it.
  for (const box of boxes.sort((a, b) => a.column - b.column || a.y - b.y)) {
    const button = place(drawNode(box.node, net, chooseNode), `node ${box.node}`, grid.leftOf(box), box.y);
    Object.assign(button.style, { width: `${grid.boxWidth}px`, height: `${BOX_HEIGHT}px` });
    button.classList.toggle("chosen", box.node === focus);
    lightUp(button, (link) => link.from === box.node || link.to === box.node);
    diagram.append(button, ...drawn.filter(({ link }) => link.from === box.node).map(({ pill }) => pill));
  }
}
