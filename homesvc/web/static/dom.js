// Building pages. Strings become text nodes, so nothing from a file is ever read as HTML.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(9).filter((child) => child || child === 0);

/** h("button.primary", {onclick, title}, "Save"). False and null leave things out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(rest));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

const keys = new WeakMap();

/** Fills only when `data` has changed, which spares the focus and screen readers. */
export function refill(element, data, make) {
  const key = JSON.stringify([data]);
  if (keys.get(element) !== key) fill(element, make());
  keys.set(element, key);
}

const picture = (...shapes) => h("svg:svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, shapes);

export const icon = (name) => picture(h("svg:use", { href: `#icon-${name}` }));

/** A word with no picture of its own gets its first letter. */
export function wordIcon(word) {
  const known = [word, ...word.split("-").reverse()].find((part) => document.getElementById(`word-${part}`));
  if (known) return picture(h("svg:use", { href: `#word-${known}` }));
  return picture(h("svg:text.glyph", { x: 12, y: 20 }, [...word][0].toUpperCase()));
}

/** The pictures go into the page, so that they still show when the box is out of reach. */
export async function loadIcons() {
  if ($(".sprite")) return;
  const text = await (await fetch(new URL("icons.svg", import.meta.url))).text();
  const sprite = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  sprite.setAttribute("class", "sprite");
  sprite.setAttribute("aria-hidden", "true");
  document.body.append(sprite);
}
