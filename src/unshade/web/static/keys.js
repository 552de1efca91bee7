// Keyboard shortcuts. Each presses a control of the page.

import { $ } from "./dom.js";

const TOOL_IN_HAND = "[data-tool][aria-pressed=true]";
const REPEATING = { "+": "#zoom-in", "=": "#zoom-in", "-": "#zoom-out" };
const SHORTCUTS = {
  0: "#fit", 1: "#actual",
  c: "[value=compare]", r: "[value=after]", m: "[value=mask]",
  b: "[data-tool=brush]", e: "[data-tool=erase]", f: "[data-tool=box]",
  p: "#previous", n: "#next", d: "#download", "?": "#help",
};

function controlFor({ key, repeat, shiftKey, ctrlKey, metaKey, altKey }) {
  const letter = key.toLowerCase();
  const command = ctrlKey || metaKey || altKey;
  if (repeat) return !command && REPEATING[key];
  if (letter === "z") return shiftKey ? "#redo" : "#undo";
  if (letter === "y") return "#redo";
  if (command) return undefined; // the browser's own
  if (key === "Escape") return $(TOOL_IN_HAND) ? TOOL_IN_HAND : "#cancel";
  return REPEATING[key] ?? SHORTCUTS[letter];
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    // Held down, Enter would press the focused button again and again.
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    if ($("#editor").hidden || $("dialog").open || event.target === $("#format")) return;
    const selector = controlFor(event);
    if (selector) $(selector).click();
  });
}
