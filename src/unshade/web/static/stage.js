// Draws the photo, its result or its mask, and places the divider and the faces' frames over it.

import { Camera, clamp } from "./camera.js";
import { fill, place } from "./dom.js";
import { boxesOf, paint, strokesOf } from "./marks.js";

const SUN = "#ffc25c";
const PAINT = "#2f8cff"; // stands out on skin, as the accent colour does not
const CRISP_SCALE = 3; // from this zoom on, pixels are shown as squares

export class Stage {
  photo = null;
  camera = null;
  mode = "compare";
  tool = null;
  draft = null; // the mark being drawn

  #frame = 0;
  #split = null;

  constructor(element, { onResize }) {
    this.element = element;
    this.canvas = element.querySelector("canvas");
    this.divider = element.querySelector("#divider");
    this.faces = element.querySelector("#faces");
    this.pen = element.querySelector("#pen");
    this.context = this.canvas.getContext("2d");
    this.overlay = new OffscreenCanvas(1, 1).getContext("2d");
    new ResizeObserver(() => {
      if (!element.clientWidth) return;
      const { width, height } = element.getBoundingClientRect();
      this.canvas.width = this.overlay.canvas.width = Math.round(width * devicePixelRatio);
      this.canvas.height = this.overlay.canvas.height = Math.round(height * devicePixelRatio);
      if (this.camera?.fitted) this.camera.fit();
      else this.camera?.pan(0, 0);
      this.#draw();
      onResize();
    }).observe(element);
  }

  show(photo) {
    if (photo !== this.photo) Object.assign(this, { photo, camera: null, draft: null, split: null });
    if (this.tool === "box" && !photo?.edits.task.finds_faces) this.tool = null;
    if (photo?.size) this.camera ??= new Camera(this.canvas, photo.size);
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** Take a tool in hand, or put it down if it is. */
  pick(tool) {
    Object.assign(this, { tool: this.tool === tool ? null : tool, draft: null });
    this.pen.hidden = true;
    if (this.tool) this.element.focus({ preventScroll: true });
  }

  /** The photo's rectangle on the stage, cut to the stage. */
  get bounds() {
    const { width, height } = this.photo.size;
    const [x, y, across, down] = this.camera.toStage([0, 0, width, height]);
    const { canvas } = this;
    return [Math.max(x, 0), Math.max(y, 0), Math.min(across, canvas.width), Math.min(down, canvas.height)];
  }

  /** The divider's place across the visible photo; until it is moved, through the widest face. */
  get split() {
    const [box] = this.photo.faces.map((face) => face.box).sort((a, b) => b[2] - a[2]);
    const start = box && this.camera.fitted ? (box[0] + box[2] / 2) / this.photo.size.width : 0.5;
    return clamp(this.#split ?? start, 0, 1);
  }

  set split(share) {
    this.#split = share;
  }

  moveDivider(x) {
    const [left, , width] = this.bounds;
    this.split = (x - left) / width;
  }

  #draw() {
    const { context, photo, camera } = this;
    const overview = photo?.previews.overview;
    const ready = Boolean(camera && overview?.before);
    const corrected = ready && overview.edition !== null;
    context.reset();
    this.element.dataset.holding = this.tool ?? "";
    this.element.classList.toggle("fitted", !camera || camera.fitted);
    this.divider.hidden = !corrected || this.mode !== "compare";
    this.#placeFaces(ready ? photo.faces : []);
    if (!ready) return;

    const [left, top, width, height] = this.bounds;
    context.imageSmoothingEnabled = camera.fitted || camera.scale < CRISP_SCALE;
    context.imageSmoothingQuality = "high";
    context.beginPath();
    context.rect(left, top, width, height);
    context.clip();
    if (this.mode === "mask") this.#drawMask();
    else this.#drawResult(photo.applied.strength);
    if (!this.divider.hidden) {
      const cut = Math.round(width * this.split);
      context.save();
      context.beginPath();
      context.rect(left, top, cut, height);
      context.clip();
      this.#drawTiles((tile) => [[tile.before, 1]]);
      context.restore();
      place(this.divider, { left: left + cut, top, height });
      this.divider.ariaValueNow = Math.round(this.split * 100);
    }
    if (this.tool) this.#drawMarks();
  }

  #upToDate(tile) {
    const { overview } = this.photo.previews;
    return tile === overview || tile.edition === overview.edition;
  }

  /** Draw the overview and the sharper tile over it; `layers` gives [picture, opacity] pairs. */
  #drawTiles(layers, tiles = [this.photo.previews.overview, this.photo.previews.detail]) {
    for (const tile of tiles) {
      for (const [picture, opacity] of (tile?.before && layers(tile)) || []) {
        this.context.globalAlpha = opacity;
        this.context.drawImage(picture, ...this.camera.toStage(tile.region));
      }
    }
    this.context.globalAlpha = 1;
  }

  #drawResult(strength) {
    this.#drawTiles((tile) => (!strength || this.#upToDate(tile)) && tile.mix(strength));
  }

  /** The mask in the accent colour, over a faint photo that shows where it lies. */
  #drawMask() {
    const { context, photo } = this;
    context.fillRect(...this.bounds);
    if (photo.applied.strength) {
      this.#drawTiles((tile) => this.#upToDate(tile) && tile.mask && [[tile.mask, 1]]);
    }
    context.globalCompositeOperation = "multiply";
    context.fillStyle = SUN;
    context.fillRect(...this.bounds);
    context.globalCompositeOperation = "source-over";
    this.#drawTiles((tile) => [[tile.before, 0.3]], [photo.previews.overview]);
  }

  #drawMarks() {
    const { context, overlay, camera, photo } = this;
    const marks = photo.edits.marks.concat(this.draft ?? []);
    overlay.reset();
    overlay.setTransform(camera.scale, 0, 0, camera.scale, camera.x, camera.y);
    paint(overlay, strokesOf(marks), photo.size, PAINT);
    context.globalAlpha = this.draft ? 0.4 : 0.15; // between strokes, the result must show through
    context.drawImage(overlay.canvas, 0, 0);
    context.globalAlpha = 1;
    if (this.draft?.tool === "box") {
      Object.assign(context, { strokeStyle: PAINT, lineWidth: 2 * devicePixelRatio });
      context.strokeRect(...camera.toStage(boxesOf(marks).at(-1)));
    }
  }

  #placeFaces(faces) {
    const frames = fill(this.faces, faces.length, () => document.createElement("div"));
    // A lone face fills so much of its photo that most clicks on it would be slips.
    this.faces.classList.toggle("group", faces.length > 1);
    faces.forEach((face, index) => {
      const [left, top, width, height] = this.camera.toStage(face.box);
      frames[index].dataset.number = face.number;
      frames[index].classList.toggle("off", this.photo.edits.isOff(face));
      place(frames[index], { left, top, width, height });
    });
  }
}
