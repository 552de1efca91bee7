// The row of open photos.

const list = document.querySelector("#strip");
const template = document.querySelector("#thumbnail").content.firstElementChild;
const items = new WeakMap();

function create(photo, { onOpen, onClose }) {
  const item = template.cloneNode(true);
  const [open, close] = item.children;
  open.title = open.ariaLabel = photo.file.name;
  close.ariaLabel = `Close ${photo.file.name}`;
  open.onclick = () => onOpen(photo);
  close.onclick = () => {
    item.remove();
    onClose(photo);
  };
  items.set(photo, item);
  return list.appendChild(item);
}

function badge(photo) {
  if (photo.problem) return "!";
  if (photo.saving || photo.running) return "…";
  if (photo.notes.length) return "i";
  return photo.saved === photo.result ? "✓" : undefined;
}

export function showStrip(photos, active, handlers) {
  for (const photo of photos) {
    const item = items.get(photo) ?? create(photo, handlers);
    item.firstElementChild.ariaCurrent = photo === active;
    if (badge(photo)) item.dataset.badge = badge(photo);
    else delete item.dataset.badge;
    if (!photo.thumbnail || item.dataset.drawn) continue;
    const canvas = item.querySelector("canvas");
    const { width, height } = photo.thumbnail;
    const side = Math.min(width, height);
    const square = [(width - side) / 2, (height - side) / 2, side, side];
    canvas.getContext("2d").drawImage(photo.thumbnail, ...square, 0, 0, canvas.width, canvas.height);
    item.dataset.drawn = true;
  }
}
