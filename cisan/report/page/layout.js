// A layered drawing: causes to the left of their effects, with few crossings.

const BOX_HEIGHT = 54, BOX_GAP = 16, LANE_HEIGHT = 6, LOOP_HEIGHT = 26, PART_GAP = 28, SWEEPS = 8;

// Gives each node a column. A link that would close a circle is turned round, so the earlier links point right.
function layer(links) {
  const next = new Map(links.flatMap((link) => [[link.from, []], [link.to, []]]));
  const reaches = (at, goal, seen) =>
    at === goal || (!seen.has(at) && seen.add(at) && next.get(at).some((node) => reaches(node, goal, seen)));
  const arcs = links.map((link) => {
    const [left, right] = reaches(link.to, link.from, new Set()) ? [link.to, link.from] : [link.from, link.to];
    if (left !== right) next.get(left).push(right);
    return { link, left, right };
  });
  const columnOf = new Map([...next.keys()].map((node) => [node, 0]));
  const push = (node) => {
    for (const later of next.get(node).filter((later) => columnOf.get(later) <= columnOf.get(node))) {
      columnOf.set(later, Math.max(columnOf.get(later), columnOf.get(node) + 1));
      push(later);
    }
  };
  for (const node of next.keys()) push(node);
  // A cause moves up to its nearest effect, which shortens its arrows.
  for (const [node] of [...columnOf].sort((a, b) => b[1] - a[1])) {
    if (next.get(node).length) columnOf.set(node, Math.min(...next.get(node).map((to) => columnOf.get(to))) - 1);
  }
  return { arcs, columnOf };
}

function connectedParts(links) {
  const parent = new Map();
  const root = (node) => (parent.has(node) ? root(parent.get(node)) : node);
  for (const { from, to } of links) if (root(from) !== root(to)) parent.set(root(from), root(to));
  return [...group(links, (link) => root(link.from)).values()];
}

// Puts each cell of a column as near to its wished height as its neighbours allow: crowded runs move as one.
function settle(column) {
  column.sort((a, b) => a.wish - b.wish);
  const runs = [];
  let offset = 0;
  for (const cell of column) {
    cell.offset = offset + cell.above;
    offset = cell.offset + cell.below;
    let run = { cells: [cell], top: cell.wish - cell.offset };
    while (runs.length && runs.at(-1).top > run.top) {
      const cells = [...runs.pop().cells, ...run.cells];
      run = { cells, top: cells.reduce((sum, one) => sum + one.wish - one.offset, 0) / cells.length };
    }
    runs.push(run);
  }
  for (const run of runs) for (const cell of run.cells) cell.y = run.top + cell.offset;
}

// A cell is a node's box, or the lane by which a long link passes through a column.
function arrangePart(links) {
  const { arcs, columnOf } = layer(links);
  const cells = [];
  const addCell = (column, height, node) => {
    const half = (height + BOX_GAP) / 2;
    cells.push({ node, column, above: half, below: half, y: cells.length, before: [], after: [] });
    return cells.at(-1);
  };
  const boxes = new Map([...columnOf].map(([node, column]) => [node, addCell(column, BOX_HEIGHT, node)]));
  const routes = arcs.map(({ link, left, right }) => {
    const stops = [boxes.get(left)];
    if (left === right) stops[0].above += LOOP_HEIGHT;
    for (let column = columnOf.get(left) + 1; column <= columnOf.get(right); column++) {
      const stop = column === columnOf.get(right) ? boxes.get(right) : addCell(column, LANE_HEIGHT);
      stop.before.push(stops.at(-1));
      stops.at(-1).after.push(stop);
      stops.push(stop);
    }
    return { link, stops, isBackward: left !== link.from };
  });

  const columns = [...group(cells, (cell) => cell.column)].sort((a, b) => a[0] - b[0]).map(([, column]) => column);
  const sweep = (order, neighboursOf) => {
    for (const column of order) {
      for (const cell of column) {
        const near = neighboursOf(cell);
        cell.wish = near.length ? near.reduce((sum, one) => sum + one.y, 0) / near.length : cell.y;
      }
      settle(column);
    }
  };
  for (let round = 0; round < SWEEPS; round++) {
    sweep(columns, (cell) => cell.before);
    sweep([...columns].reverse(), (cell) => cell.after);
  }
  for (let round = 0; round < SWEEPS; round++) sweep(columns, (cell) => [...cell.before, ...cell.after]);

  const top = Math.min(...cells.map((cell) => cell.y - cell.above));
  const height = Math.max(...cells.map((cell) => cell.y + cell.below)) - top;
  return { cells, routes, top, height, width: columns.length };
}

// Parts that share no node are packed into the highest free place, the best-supported first.
function arrange(links, fewestColumns) {
  const support = (own) => own.reduce((sum, link) => sum + link.weight, 0);
  const parts = connectedParts(links).sort((a, b) => support(b) - support(a)).map(arrangePart);
  const floors = Array(Math.max(fewestColumns, ...parts.map((part) => part.width))).fill(0);
  for (const part of parts) {
    const starts = floors.slice(0, floors.length - part.width + 1);
    const heights = starts.map((_, column) => Math.max(...floors.slice(column, column + part.width)));
    const floor = Math.min(...heights), first = heights.indexOf(floor);
    for (const cell of part.cells) Object.assign(cell, { column: cell.column + first, y: cell.y - part.top + floor });
    floors.fill(floor + part.height + PART_GAP, first, first + part.width);
  }
  return {
    boxes: parts.flatMap((part) => part.cells).filter((cell) => cell.node !== undefined),
    routes: parts.flatMap((part) => part.routes),
    columns: floors.findLastIndex((floor) => floor > 0) + 1,
    height: Math.max(PART_GAP, ...floors) - PART_GAP,
  };
}
