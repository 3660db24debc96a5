// Builds elements. Text only ever becomes a text node, so no name or value is read as markup.

/** `tag` may carry classes, as in `div.card`. A child is a node, text, a list of those, or nothing. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.className = classes.join(" ");
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

export function address(view, argument) {
  return argument === undefined ? `#${view}` : `#${new URLSearchParams([[view, argument]])}`;
}

export function link(view, argument, text = argument) {
  return Object.assign(element("a", text), { href: address(view, argument) });
}

export function button(text, action) {
  return Object.assign(element("button", text), { type: "button", onclick: action });
}

export const code = (text) => element("code", text);
export const faint = (...parts) => element("span.faint", parts);
export const badge = (tone, text) => element(`span.badge.${tone}`, text);
export const lines = (items) => items.map((item) => element("div", item));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
