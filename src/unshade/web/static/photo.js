// One open photo. The page changes what it wants; `next` names the one request that brings the
// server's side nearer to that. With one request at a time, a late answer never undoes a new one.

import { boxOf, maskOf } from "./marks.js";
import { Failure, call, json, picture, save } from "./server.js";
import { info, taskNamed } from "./tasks.js";
import { Tile } from "./tile.js";

const OVERVIEW_SIDE = 1600; // px
const THUMBNAIL_SIDE = 256; // px
const WAIT = 0.3; // s that the server may hold a request for a job to end

export class Photo {
  // What the user wants.
  own = null; // settings, once changed on this photo; until then it follows `defaults`
  marks = [];
  off = new Set(); // numbers of the faces to leave alone
  saving = null; // {format} while a download is wanted
  cancelling = false;
  closed = false;

  // What the server has given.
  id = null;
  size = null;
  job = null;
  faces = [];
  thumbnail = null;
  overview = null;
  detail = null;
  failure = null;
  notes = [];
  saved = null; // the result that was last downloaded

  #started = null; // the recipe of `job`

  constructor(file, defaults) {
    Object.assign(this, { file, defaults });
  }

  get settings() {
    return this.own ?? this.defaults;
  }

  get task() {
    return taskNamed(this.settings.task);
  }

  takes(option) {
    return this.task.options.includes(option);
  }

  get box() {
    const mark = this.marks.findLast(({ tool }) => tool === "box");
    return mark && this.takes("box") ? boxOf(mark).join() : undefined;
  }

  /** The job's parameters that its task takes. Strength is applied later, and needs no new job. */
  get options() {
    const { task, strength, ...others } = this.settings;
    const taken = Object.entries({ ...others, box: this.box }).filter(([name]) => this.takes(name));
    return { task, ...Object.fromEntries(taken) };
  }

  get chosen() {
    return this.faces.map(({ number }) => number).filter((number) => !this.off.has(number));
  }

  /** Whether `job` is the one that the settings and marks ask for. */
  get current() {
    if (!this.job || this.#started !== this.#recipe) return false;
    return this.job.state !== "done" || this.chosen.every((n) => this.faces[n - 1].corrected);
  }

  get done() {
    return this.current && this.job.state === "done";
  }

  get running() {
    return Boolean(this.id) && ["queued", "running"].includes(this.job?.state);
  }

  get problem() {
    return this.failure ?? (this.current && this.job.error ? new Failure(this.job.error) : null);
  }

  get strength() {
    if (this.faces.length && !this.chosen.length) return 0;
    return Math.min(this.settings.strength, this.fullStrength);
  }

  get fullStrength() {
    return this.task.max_strength;
  }

  get #recipe() {
    return JSON.stringify([this.options, this.marks.map(({ serial }) => serial)]);
  }

  get edition() {
    return `${this.#recipe} ${this.chosen}`;
  }

  get result() {
    return `${this.edition} ${this.strength}`;
  }

  /** Replace the marks. Another box means other faces, so the old choice of faces is dropped. */
  draw(marks) {
    const box = this.box;
    this.marks = marks;
    if (this.box !== box) Object.assign(this, { faces: [], off: new Set() });
  }

  retry() {
    this.failure = null;
    if (!this.done && !this.running) this.job = null;
  }

  /**
   * The next request as a function, or nothing. `view` is given for the photo on show, and
   * `saving` for the one whose turn it is to be downloaded.
   */
  next({ view, saving }) {
    if (this.cancelling) return () => this.#cancel();
    const wanted = !this.closed && !this.failure && (view || saving || !this.thumbnail);
    if (!wanted) {
      // Only a slow method's work is worth the server's memory while the photo is out of sight.
      const keep = !this.closed && this.current && this.options.method === "invert";
      return this.id && !keep && !view ? () => this.release() : undefined;
    }
    if (!this.id) return () => this.#open();
    if (view && !this.overview?.before) return this.#render(this.#whole(), "before");
    if (!this.thumbnail) return () => this.#shrink();
    if (!this.current) return () => this.#start();
    if (saving && !this.running) return () => this.#save();
    return view && this.#sharpen(view);
  }

  /** Make one request. A failure becomes this photo's state, or is mended where it can be. */
  async attempt(request) {
    try {
      await request();
    } catch (error) {
      if (error.code === "not_found") Object.assign(this, { id: null, job: null });
      else if (error.code === "busy") await new Promise((wake) => setTimeout(wake, 1000));
      else if (!this.closed) Object.assign(this, { failure: error, saving: null });
    }
  }

  async poll(wait = WAIT) {
    this.#learn(await json("GET", `photos/${this.id}`, { wait }));
  }

  /** Tell the server that the photo is still open here; it forgets those it hears nothing of. */
  touch() {
    if (this.id) call("GET", `photos/${this.id}`).catch(() => {});
  }

  async release() {
    const { id, job } = this;
    Object.assign(this, { id: null, job: job?.error ? job : null }); // the user has yet to see it
    if (id) await call("DELETE", `photos/${id}`, {}, { keepalive: true }).catch(() => {});
  }

  async #open() {
    const limit = info.max_upload_megabytes;
    if (this.file.size > limit * 1e6) {
      throw new Error(`This file is over the limit of ${limit} MB. Raise it with --max-upload.`);
    }
    // Sending an unreadable file would fail just as if the server were gone.
    const start = await this.file.slice(0, 1).arrayBuffer().catch(() => null);
    if (!start) throw new Error("This cannot be read. It is a folder, or a file that has moved.");
    const opened = await json("POST", "photos", { name: this.file.name }, { body: this.file });
    Object.assign(this, { id: opened.id, size: { width: opened.width, height: opened.height } });
  }

  async #shrink() {
    this.thumbnail = await (this.overview?.before
      ? createImageBitmap(this.overview.before, { resizeWidth: this.#thumbnailWidth })
      : picture(`photos/${this.id}/preview`, { layer: "before", side: THUMBNAIL_SIDE }));
  }

  get #thumbnailWidth() {
    const { width, height } = this.size;
    return Math.ceil((THUMBNAIL_SIDE * width) / Math.max(width, height));
  }

  async #start() {
    const [recipe, options] = [this.#recipe, this.options];
    // The slow method is spared the faces that are switched off.
    const face = options.method === "invert" && !options.box ? this.chosen : [];
    const body = await maskOf(this.marks, this.size);
    const parameters = { ...options, face, stretch: true, wait: WAIT };
    const status = await json("POST", `photos/${this.id}/job`, parameters, { body });
    this.#started = recipe;
    this.#learn(status);
  }

  async #cancel() {
    Object.assign(this, { cancelling: false, saving: null });
    if (this.running) this.#learn(await json("DELETE", `photos/${this.id}/job`));
  }

  #learn({ job }) {
    this.job = job;
    if (job.state === "done" && this.#started === this.#recipe) {
      // A mark brushed away from every head is corrected without a face, so there is no choice.
      this.faces = job.faces.some(({ corrected }) => corrected) ? job.faces : [];
    }
    // An older correction may stay on show for a moment, but not for a long job or a failed one.
    if (job.state !== "done") for (const tile of [this.overview, this.detail]) tile?.reset();
  }

  async #save() {
    const { format } = this.saving;
    if (this.done) {
      const [result, parameters] = [this.result, { strength: this.strength, face: this.chosen }];
      const response = await call("GET", `photos/${this.id}/result`, { ...parameters, format });
      Object.assign(this, { notes: await save(response), saved: result });
    }
    this.saving = null;
  }

  #whole() {
    return (this.overview = new Tile([0, 0, this.size.width, this.size.height], OVERVIEW_SIDE));
  }

  /** The most pressing picture that the view lacks. */
  #sharpen({ tile, mode, adjusting }) {
    if (!tile) return undefined;
    if (this.overview.covers(tile)) this.detail = null;
    else if (!this.detail?.covers(tile)) this.detail = tile;
    const layer = mode === "mask" ? "mask" : "after";
    const wants = [[this.detail, "before"]];
    if (this.done && this.strength) {
      wants.unshift([this.overview, layer, this.strength]);
      wants.push([this.detail, layer, this.strength]);
    }
    if (this.done && adjusting && layer === "after") {
      wants.push([this.overview, layer, this.fullStrength], [this.detail, layer, this.fullStrength]);
    }
    const missing = wants.find(([part, ...what]) => part && !part.has(this.edition, ...what));
    return missing && this.#render(...missing);
  }

  #render(tile, layer, strength) {
    const { edition, chosen: face } = this;
    const parameters = { layer, strength, face, region: tile.region.join(), side: tile.side };
    return async () =>
      tile.put(edition, layer, strength, await picture(`photos/${this.id}/preview`, parameters));
  }
}
