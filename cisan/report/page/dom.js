// Building elements. Strings become text nodes, so nothing that a user wrote is ever parsed as HTML.

const BATCH = 40;
const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en");
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// A list that renders a batch at a time, so that 50,000 items open as fast as 50.
function batched(className, items, render, first = BATCH) {
  const list = element("ul", { className });
  const more = element("button", { className: "plain more" });
  const extend = (size) => {
    const batch = items.slice(list.children.length, list.children.length + size);
    const rows = batch.map((item) => element("li", { tabIndex: -1 }, render(item)));
    list.append(...rows);
    more.textContent = `Show more (${figure(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
    return rows;
  };
  more.onclick = () => extend(BATCH)[0].focus();
  extend(first);
  return element("div", {}, list, more);
}

// Groups of quotes as bars, the largest first. `key` lets focus find a row again after the page is redrawn.
function ranking(name, tone, groups, choose, first) {
  return batched(`ranking ${tone}`, groups, ([node, quotes]) => {
    const row = element(
      "button",
      { title: labels[node], onclick: () => choose(node, quotes) },
      element("span", { dir: "auto" }, labels[node]),
      element("b", {}, figure(quotes.length)),
    );
    row.dataset.key = `${name} ${node}`;
    row.style.setProperty("--share", `${(100 * quotes.length) / groups[0][1].length}%`);
    return row;
  }, first);
}
