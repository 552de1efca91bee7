// Small helpers for finding and changing elements.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export const fromTemplate = (id) =>
  document.getElementById(id).content.firstElementChild.cloneNode(true);

/** Unchanged text is left alone, or a screen reader would say it again. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Give a parent `count` children. They are reused, so one with the keyboard's focus keeps it. */
export function fill(parent, count, create) {
  while (parent.children.length > count) parent.lastElementChild.remove();
  while (parent.children.length < count) parent.append(create());
  return parent.children;
}

export function sayEach(list, lines) {
  const items = fill(list, lines.length, () => document.createElement("li"));
  lines.forEach((line, index) => say(items[index], line));
}

/** Set an element's position or size from device pixels. */
export function place(element, lengths) {
  for (const [name, length] of Object.entries(lengths)) {
    element.style[name] = `${length / devicePixelRatio}px`;
  }
}
