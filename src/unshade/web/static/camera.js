// Where a photo lies on the stage. Everything here is in device pixels, so that a scale of 1 is
// one pixel of the photo to one of the screen.

import { Tile } from "./tile.js";

const MOST_ZOOM = 16;
const MOST_FIT = 2; // CSS px per photo px; a small photo is not blown up further to fill the stage
const MARGIN = 0.02; // of the stage, round a fitted photo
const LONGEST_TILE = 4096; // px; the server's limit

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  scale = 1;
  x = 0;
  y = 0;
  fitted = true;

  /** `stage` and `photo` each have a width and a height. */
  constructor(stage, photo) {
    Object.assign(this, { stage, photo });
    this.fit();
  }

  get #fitScale() {
    const { stage, photo } = this;
    const filling = Math.min(stage.width / photo.width, stage.height / photo.height);
    return Math.min(filling * (1 - 2 * MARGIN), MOST_FIT * devicePixelRatio);
  }

  fit() {
    this.zoom(this.#fitScale);
  }

  /** Change the scale, holding the photo still under a point of the stage. */
  zoom(scale, [x, y] = [this.stage.width / 2, this.stage.height / 2]) {
    const [across, down] = this.toPhoto([x, y]);
    this.scale = clamp(scale, Math.min(1, this.#fitScale), MOST_ZOOM);
    this.fitted = this.scale === this.#fitScale;
    this.pan(x - across * this.scale - this.x, y - down * this.scale - this.y);
  }

  pan(dx, dy) {
    const place = (offset, room, length) =>
      length <= room ? (room - length) / 2 : clamp(offset, room - length, 0);
    // Whole pixels, or the browser would resample a photo shown at 100%.
    this.x = Math.round(place(this.x + dx, this.stage.width, this.photo.width * this.scale));
    this.y = Math.round(place(this.y + dy, this.stage.height, this.photo.height * this.scale));
  }

  toPhoto([x, y]) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  toStage([x, y, width, height]) {
    const { scale } = this;
    return [this.x + x * scale, this.y + y * scale, width * scale, height * scale];
  }

  /** The part of the photo that is on the stage, as [x, y, width, height] in photo pixels. */
  get visible() {
    const [left, top] = this.toPhoto([0, 0]).map((value) => Math.max(0, Math.floor(value)));
    const [right, bottom] = this.toPhoto([this.stage.width, this.stage.height]).map(Math.ceil);
    const { width, height } = this.photo;
    return [left, top, Math.min(right, width) - left, Math.min(bottom, height) - top];
  }

  /** An empty tile that would show what is visible at the screen's resolution. */
  get tile() {
    const region = this.visible;
    const side = Math.ceil(Math.max(...region.slice(2)) * Math.min(1, this.scale));
    return new Tile(region, clamp(side, 1, LONGEST_TILE));
  }
}
