// Mouse, touch and keys on the stage: pan, zoom, move the divider, draw.

import { clamp } from "./camera.js";
import { place } from "./dom.js";
import { isSlip } from "./marks.js";

const DRAG_START = 4; // CSS px; a press that moves less is a click
const KEY_STEP = 16; // CSS px
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
const middle = ([x0, y0], [x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

/**
 * `brushWidth()` is in CSS pixels. `onMark` gets each finished mark, `onFace` the number of a face
 * that was clicked, and `onChange` follows all that happens.
 */
export function listen(stage, { brushWidth, onMark, onFace, onChange }) {
  const { element, canvas, divider, pen: ring } = stage;
  const pointers = new Map();
  let drag = null; // "divider", "draw", "pan", or "press" while it may still be a click
  let under = []; // the elements where the press began
  let pen = null; // where the tool points on the stage
  let serial = 0;

  function on(target, type, handle) {
    const listener = (event) => {
      if (stage.camera && handle(event) !== false) onChange();
    };
    target.addEventListener(type, listener, { passive: false });
  }

  function locate({ clientX, clientY }) {
    const { left, top } = element.getBoundingClientRect();
    return [(clientX - left) * devicePixelRatio, (clientY - top) * devicePixelRatio];
  }

  function aim(point) {
    pen = point;
    const width = (stage.tool === "box" ? 8 : brushWidth()) * devicePixelRatio;
    ring.hidden = false;
    place(ring, { left: pen[0], top: pen[1], width, height: width });
    if (!stage.draft) return;
    const [x, y] = stage.camera.toPhoto(pen);
    const { size } = stage.photo;
    const inside = [clamp(x, 0, size.width), clamp(y, 0, size.height)];
    stage.draft.points.push(stage.tool === "box" ? inside : [x, y]);
  }

  function begin(point) {
    const width = (brushWidth() * devicePixelRatio) / stage.camera.scale;
    stage.draft = { tool: stage.tool, width, points: [], serial: ++serial };
    aim(point);
  }

  function finish() {
    const { draft } = stage;
    stage.draft = null;
    if (draft && !isSlip(draft)) onMark(draft);
  }

  on(element, "pointerdown", (event) => {
    if (event.button > 1) return;
    pointers.set(event.pointerId, locate(event));
    if (pointers.size > 1 || event.button === 1) [drag, stage.draft] = ["pan", null];
    else if (divider.querySelector("i").contains(event.target)) drag = "divider";
    else drag = stage.tool ? "draw" : "press";
    under = document.elementsFromPoint(event.clientX, event.clientY);
    if (drag === "draw") begin(locate(event));
    element.setPointerCapture(event.pointerId);
  });

  on(element, "pointermove", (event) => {
    const { camera } = stage;
    const [last, point] = [pointers.get(event.pointerId), locate(event)];
    if (stage.tool) aim(point);
    if (!last) return Boolean(stage.draft);
    if (drag === "press") {
      if (distance(last, point) < DRAG_START * devicePixelRatio) return false;
      drag = camera.fitted || under.includes(divider) ? "divider" : "pan";
    }
    pointers.set(event.pointerId, point);
    const other = [...pointers.values()].find((known) => known !== point);
    if (drag === "divider") stage.moveDivider(point[0]);
    if (drag !== "pan") return;
    camera.pan((point[0] - last[0]) / pointers.size, (point[1] - last[1]) / pointers.size);
    if (other) {
      const spread = distance(point, other) / Math.max(1, distance(last, other));
      camera.zoom(camera.scale * spread, middle(point, other));
    }
  });

  for (const type of ["pointerup", "pointercancel"]) {
    on(window, type, ({ pointerId }) => {
      if (!pointers.delete(pointerId)) return false;
      const face = under.find((each) => each.matches("#faces.group > *"));
      if (face && drag === "press" && type === "pointerup") onFace(face.dataset.number);
      finish();
    });
  }
  element.addEventListener("pointerleave", () => (ring.hidden = true));

  on(element, "wheel", (event) => {
    event.preventDefault();
    // A trackpad's pinch arrives as a wheel with the control key, in much smaller steps.
    const rate = event.ctrlKey ? 0.01 : 0.002;
    stage.camera.zoom(stage.camera.scale * Math.exp(-event.deltaY * rate), locate(event));
  });

  on(element, "dblclick", (event) => {
    const { camera } = stage;
    if (stage.tool) return;
    if (camera.fitted) camera.zoom(Math.max(1, 2 * camera.scale), locate(event));
    else camera.fit();
  });

  on(divider, "keydown", (event) => {
    const [dx, dy] = ARROWS[event.key] ?? [];
    const step = { Home: -1, End: 1 }[event.key] ?? (dx - dy) * 0.05;
    if (!step) return false;
    event.preventDefault();
    event.stopPropagation();
    stage.split += step;
  });

  on(element, "keydown", (event) => {
    const step = KEY_STEP * devicePixelRatio * (event.shiftKey ? 4 : 1);
    const [dx, dy] = ARROWS[event.key]?.map((sign) => sign * step) ?? [];
    pen ??= [canvas.width / 2, canvas.height / 2];
    if (event.key === " " && stage.tool) {
      if (!event.repeat) (stage.draft ? finish : begin)(pen);
    } else if (dx === undefined) return false;
    else if (!stage.tool) stage.camera.pan(-3 * dx, -3 * dy);
    else aim([clamp(pen[0] + dx, 0, canvas.width), clamp(pen[1] + dy, 0, canvas.height)]);
    event.preventDefault();
  });
}
