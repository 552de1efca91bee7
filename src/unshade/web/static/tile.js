// A region of a photo as the server rendered it: untouched, at a few strengths, and its mask.

export class Tile {
  before = null;
  mask = null;
  frames = new Map(); // strength -> picture
  edition = null; // names the correction that `frames` and `mask` show

  /** `region` is [x, y, width, height] in photo pixels; `side` bounds the rendered picture. */
  constructor(region, side) {
    Object.assign(this, { region, side });
  }

  get scale() {
    return Math.min(1, this.side / Math.max(...this.region.slice(2)));
  }

  covers({ region: [x, y, width, height], scale }) {
    const [left, top, across, down] = this.region;
    const inside = x >= left && y >= top && x + width <= left + across && y + height <= top + down;
    return inside && this.scale >= scale;
  }

  has(edition, layer, strength) {
    if (layer === "before") return Boolean(this.before);
    if (edition !== this.edition) return false;
    return layer === "mask" ? Boolean(this.mask) : this.frames.has(strength);
  }

  put(edition, layer, strength, picture) {
    if (layer === "before") {
      this.before = picture;
      return;
    }
    if (edition !== this.edition) this.reset(edition);
    if (layer === "mask") {
      this.mask = picture;
      return;
    }
    this.frames.set(strength, picture);
    const strongest = Math.max(...this.frames.keys());
    const spare = [...this.frames.keys()].filter((known) => known < strongest).slice(0, -2);
    for (const known of spare) this.frames.delete(known);
  }

  reset(edition = null) {
    Object.assign(this, { edition, mask: null, frames: new Map() });
  }

  /**
   * [picture, opacity] pairs to draw in order. Between rendered strengths they mix the nearest
   * two, so the slider acts at once while the exact picture is on its way.
   */
  mix(strength) {
    const frames = [[0, this.before], ...this.frames].sort(([a], [b]) => a - b);
    const [low, under] = frames.findLast(([known]) => known <= strength);
    const [high, over] = frames.find(([known]) => known > strength) ?? [];
    return over ? [[under, 1], [over, (strength - low) / (high - low)]] : [[under, 1]];
  }
}
