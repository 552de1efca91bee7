// The pictures of one photo that the server has rendered, and which to ask for next.

import { picture } from "./server.js";
import { Tile } from "./tile.js";

const OVERVIEW_SIDE = 1600; // px
const THUMBNAIL_SIDE = 192; // px

export class Previews {
  thumbnail = null;
  overview = null; // a tile of the whole photo
  detail = null; // a sharper one of the part on show

  constructor(photo) {
    this.photo = photo;
  }

  /** Only the photo on show is worth the browser's memory. */
  dropTiles() {
    this.overview = this.detail = null;
  }

  dropCorrection() {
    for (const tile of [this.overview, this.detail]) tile?.reset();
  }

  /** The request for a picture of the untouched photo, which comes before any job. */
  first(view) {
    if (view && !this.overview?.before) {
      const { width, height } = this.photo.size;
      this.overview = new Tile([0, 0, width, height], OVERVIEW_SIDE);
      return this.#render(this.overview, "before");
    }
    if (this.thumbnail) return undefined;
    return async () => (this.thumbnail = await this.#fetch({ layer: "before", side: THUMBNAIL_SIDE }));
  }

  /** The request for the most pressing picture that the view lacks. */
  next({ tile, mode, adjusting }) {
    if (!tile) return undefined;
    if (this.overview.covers(tile)) this.detail = null;
    else if (!this.detail?.covers(tile)) this.detail = tile;
    const { ready, edition, applied, edits } = this.photo;
    const layer = mode === "mask" ? "mask" : "after";
    const wants = [[this.detail, "before"]];
    if (ready && applied.strength) {
      wants.unshift([this.overview, layer, applied.strength]);
      wants.push([this.detail, layer, applied.strength]);
    }
    if (ready && adjusting && layer === "after") {
      const full = edits.task.max_strength;
      wants.push([this.overview, layer, full], [this.detail, layer, full]);
    }
    const missing = wants.find(([part, ...what]) => part && !part.has(edition, ...what));
    return missing && this.#render(...missing);
  }

  #render(tile, layer, strength) {
    const { edition, applied } = this.photo;
    const parameters = { ...applied, layer, strength, region: tile.region.join(), side: tile.side };
    return async () => tile.put(edition, layer, strength, await this.#fetch(parameters));
  }

  #fetch(parameters) {
    return picture(`photos/${this.photo.id}/preview`, parameters);
  }
}
