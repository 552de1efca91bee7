// The open photos, and the order in which their requests are made.

import { Archive } from "./archive.js";
import { Photo } from "./photo.js";

const STALE = 1000; // ms after which a job is asked about, whatever else there is to do

export class Album {
  active = null;
  archive = null; // the last Download all
  overridden = null; // [photo, its settings] from before Apply to all, while that can be undone

  #photos = []; // closed ones stay until the server has let go of them

  get open() {
    return this.#photos.filter(({ closed }) => !closed);
  }

  get archiving() {
    return Boolean(this.archive) && !this.archive.ended;
  }

  get hasUnsavedWork() {
    return this.archiving || this.open.some((photo) => photo.hasUnsavedWork || photo.saving);
  }

  add(files) {
    const added = [...files].map((file) => new Photo(file));
    this.#photos.push(...added);
    if (!added.length) return;
    this.select(added[0]);
    this.overridden = null;
  }

  select(photo) {
    if (photo !== this.active) this.active?.previews.dropTiles();
    this.active = photo;
  }

  close(photo) {
    const index = this.open.indexOf(photo);
    photo.closed = true;
    if (photo === this.active) this.select(this.open[index] ?? this.open.at(-1) ?? null);
    if (!this.active && !this.archiving) this.archive = this.overridden = null;
  }

  set(name, value) {
    this.active.edits.set(name, value);
    this.overridden = null;
  }

  /** Give every photo the settings of the one on show. Marks and faces stay each photo's own. */
  applyToAll() {
    const others = this.open.filter((photo) => photo !== this.active);
    this.overridden ??= others.map((photo) => [photo, photo.edits.stated]);
    for (const photo of others) photo.edits.stated = this.active.edits.stated;
  }

  undoApplyToAll() {
    for (const [photo, stated] of this.overridden) photo.edits.stated = stated;
    this.overridden = null;
  }

  downloadAll(format) {
    for (const photo of this.open) photo.retry();
    this.archive = new Archive(this.open, format);
  }

  touch() {
    for (const photo of this.#photos) photo.touch();
  }

  /** The page is going: the server need keep nothing. */
  leave() {
    this.archive?.abandon("The page was left.");
    for (const photo of this.#photos) photo.release();
  }

  /**
   * The most pressing request, as [its owner, a function], or nothing. The photo on show comes
   * first. Of the others, one at a time is on the server: the ZIP's next, or the next to check.
   */
  next(view) {
    const { active, archive } = this;
    this.#photos = this.#photos.filter(({ closed, id }) => !closed || id);
    const others = this.#photos.filter((photo) => photo !== active);
    const needed = this.archiving ? archive.turn : others.find(({ unchecked }) => unchecked);
    const running = this.#photos.filter((photo) => photo.running && !photo.failure);
    const [oldest] = running.sort((a, b) => a.heard - b.heard);
    const poll = (photo, wait) => [photo, () => photo.poll(wait)];

    const shown = active?.next({ view });
    if (shown) return [active, shown];
    if (running.includes(active) && !active.isSlow) return poll(active);
    if (oldest && performance.now() - oldest.heard > STALE) return poll(oldest, 0);
    const zipping = archive?.next();
    if (zipping) return [archive, zipping];
    for (const photo of others) {
      const request = photo.next({ needed: photo === needed });
      if (request) return [photo, request];
    }
    return oldest && poll(oldest);
  }
}
