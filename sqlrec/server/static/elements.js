// Children that are strings become text nodes, so no id or title is ever read as HTML.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th", headings), rows.map((cells) => row("td", cells)));
}

export function fill(id, ...children) {
  const place = document.getElementById(id);
  place.replaceChildren(...children.flat().filter(Boolean));
  place.hidden = !place.hasChildNodes();
}
