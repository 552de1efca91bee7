// The row of open photos, each with what became of it.

import { $, fromTemplate, say } from "./dom.js";
import { verdict } from "./words.js";

const list = $("#strip");
const items = new Map(); // photo -> its element
let scrolledTo = null; // the photo and its place, when it was last brought into view

export const isChanged = (photo) => photo.changes.length > 0;

/** The photos that the strip shows. The one on show stays, even if an edit has unchanged it. */
export const shownOf = ({ open, active }) =>
  open.filter((photo) => !$("#only-changed").checked || photo === active || isChanged(photo));

export function showStrip(album, handlers) {
  const { open, active } = album;
  const shown = shownOf(album);
  for (const [photo, item] of items) {
    if (!photo.closed) continue;
    item.remove();
    items.delete(photo);
  }
  for (const photo of open) {
    const item = items.get(photo) ?? create(photo, handlers);
    item.hidden = !shown.includes(photo);
    item.firstElementChild.ariaCurrent = photo === active;
    update(item, photo);
  }
  $("#filter").hidden = open.length < 2;
  say($("#tally"), `${open.filter(isChanged).length} of ${open.length}`);
  if (active) reveal(active, shown.indexOf(active));
}

function create(photo, { onOpen, onClose }) {
  const item = fromTemplate("thumbnail");
  const [open, close] = item.children;
  open.title = open.ariaLabel = photo.file.name;
  close.ariaLabel = `Close ${photo.file.name}`;
  open.onclick = () => onOpen(photo);
  close.onclick = () => onClose(photo);
  items.set(photo, item);
  return list.appendChild(item);
}

function update(item, photo) {
  const word = verdict(photo);
  say(item.querySelector(".verdict"), word);
  item.className = photo.problem ? "failed" : word === "Changed" ? "changed" : "";
  item.querySelector(".saved").hidden = photo.saved !== photo.result;
  const { thumbnail } = photo.previews;
  if (!thumbnail || item.dataset.drawn) return;
  const canvas = item.querySelector("canvas");
  const side = Math.min(thumbnail.width, thumbnail.height);
  const square = [(thumbnail.width - side) / 2, (thumbnail.height - side) / 2, side, side];
  canvas.getContext("2d").drawImage(thumbnail, ...square, 0, 0, canvas.width, canvas.height);
  item.dataset.drawn = true;
}

/** Scroll the strip alone: `scrollIntoView` would also move the page on a phone. */
function reveal(photo, index) {
  if (scrolledTo?.photo === photo && scrolledTo.index === index) return;
  scrolledTo = { photo, index };
  const [item, room] = [items.get(photo), list].map((each) => each.getBoundingClientRect());
  const margin = item.width / 2;
  list.scrollLeft += Math.min(0, item.left - margin - room.left);
  list.scrollLeft += Math.max(0, item.right + margin - room.right);
}
