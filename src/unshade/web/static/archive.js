// Download all. The server sends one ZIP to the browser while the photos are added to it in turn,
// so neither holds more than one result.

import { call, download, forget, json } from "./server.js";

export class Archive {
  added = []; // {photo, result, tasks, notes}
  leftOut = []; // {photo, reason}
  failure = null; // why there is no ZIP
  ended = false;

  #id = null;
  #waiting;

  constructor(photos, format) {
    Object.assign(this, { total: photos.length, format });
    this.#waiting = [...photos];
  }

  /** The photo whose result is awaited. */
  get turn() {
    return this.ended ? undefined : this.#waiting[0];
  }

  /** The next request as a function, or nothing. */
  next() {
    const photo = this.turn;
    if (this.ended) return undefined;
    if (!photo) return () => this.#end();
    const reason = reasonToLeaveOut(photo);
    if (reason) return () => this.leftOut.push({ photo: this.#waiting.shift(), reason });
    if (!photo.ready) return undefined;
    return this.#id ? () => this.#add(photo) : () => this.#open();
  }

  fail(error) {
    if (this.turn && error.code !== "no_archive") this.turn.fail(error);
    else this.abandon(error.code === "no_archive" ? "The download was stopped." : error.message);
  }

  abandon(reason) {
    if (this.ended) return;
    Object.assign(this, { ended: true, failure: reason });
    if (this.#id) forget(`archives/${this.#id}`);
  }

  async #open() {
    this.#id = (await json("POST", "archives")).id;
    if (this.ended) await forget(`archives/${this.#id}`);
  }

  async #add(photo) {
    const { result } = photo;
    const parameters = { ...photo.applied, format: this.format };
    const entry = await json("POST", `archives/${this.#id}/photos/${photo.id}`, parameters);
    this.added.push({ ...entry, photo: this.#waiting.shift(), result });
    // Only now, so that there is no empty ZIP when every photo is left out.
    if (this.added.length === 1 && !this.ended) download(`api/archives/${this.#id}`);
  }

  async #end() {
    if (!this.added.length) return this.abandon("No photo has a result.");
    await call("POST", `archives/${this.#id}/end`);
    for (const { photo, result } of this.added) photo.saved = result;
    Object.assign(this, { ended: true, failure: null });
  }
}

function reasonToLeaveOut(photo) {
  if (photo.closed) return "It was closed.";
  if (photo.problem?.code === "no_face") return "No face was found.";
  if (photo.cancelled) return "Its work was cancelled.";
  return photo.problem?.message;
}
