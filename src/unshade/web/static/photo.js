// One open photo. The user changes its edits; `next` names the one request that brings the
// server's side nearer to them. With one request at a time, a late answer never undoes a new one.

import { Edits } from "./edits.js";
import { maskOf } from "./marks.js";
import { Previews } from "./previews.js";
import { Failure, call, forget, json, save } from "./server.js";
import { info } from "./tasks.js";

const WAIT = 0.3; // s that the server may hold a request for a job to end

export class Photo {
  // What the user wants.
  edits = new Edits();
  saving = null; // {format} while a download is wanted
  cancelling = false;
  closed = false;

  // What the server has said. All but `id` stays true after it has let go of the photo.
  id = null;
  size = null;
  job = null;
  heard = 0; // ms; when `job` was last brought up to date
  previews = new Previews(this);
  failure = null;
  notes = [];
  saved = null; // the `result` that was last downloaded

  #asked = null; // what `job` was started with: {recipe, search, face}
  #found = { search: null, faces: [] }; // by the last job that was done
  #hasJob = false; // whether the server still has `job`
  #hasSlowWork = false; // which is worth the server's memory while the photo is out of sight

  constructor(file) {
    this.file = file;
  }

  /** The faces that can be switched. A job that corrects the frame alone leaves no choice. */
  get faces() {
    const { faces } = this.#found;
    return !this.problem && faces.some(({ corrected }) => corrected) ? faces : [];
  }

  /** Whether `job` is the one that the edits ask for. */
  get current() {
    if (!this.job || this.#asked.recipe !== this.#recipe) return false;
    const { face } = this.#asked;
    return !face.length || this.#numbers({ off: false }).every((number) => face.includes(number));
  }

  get done() {
    return this.current && this.job.state === "done";
  }

  /** Whether the server can give the result now. */
  get ready() {
    return this.done && this.#hasJob;
  }

  get running() {
    return ["queued", "running"].includes(this.job?.state);
  }

  get cancelled() {
    return this.current && this.job.state === "cancelled";
  }

  get problem() {
    return this.failure ?? (this.current && this.job.error ? new Failure(this.job.error) : null);
  }

  get isSlow() {
    return this.edits.settings.method === "invert";
  }

  /** Whether the strip still lacks something of it. Slow work waits until it is needed. */
  get unchecked() {
    if (this.closed || this.failure) return false;
    return !this.previews.thumbnail || (!this.isSlow && (!this.current || this.running));
  }

  /** The parameters that make a result of the job. */
  get applied() {
    return { strength: this.edits.settings.strength, skip: this.#numbers({ off: true }) };
  }

  /** Those of the job's changes that reach the result. */
  get changes() {
    const { strength, skip } = this.applied;
    return this.done && strength ? this.job.changes.filter(({ face }) => !skip.includes(face)) : [];
  }

  /** Names the correction, at any strength. */
  get edition() {
    return `${this.#recipe} ${this.applied.skip}`;
  }

  get result() {
    return `${this.edition} ${this.applied.strength}`;
  }

  get hasUnsavedWork() {
    return !this.edits.isUntouched && this.saved !== this.result;
  }

  retry() {
    this.failure = null;
    if (!this.done && !this.running) this.job = null;
  }

  /**
   * The next request as a function, or nothing. `view` is given for the photo on show, and
   * `needed` is true for one whose result is awaited out of sight.
   */
  next({ view, needed }) {
    if (this.cancelling) return () => this.#cancel();
    if (this.closed || this.failure || !(view || needed || this.saving)) {
      const keep = !this.closed && (view || this.#hasSlowWork);
      return this.id && !keep ? () => this.release() : undefined;
    }
    if (!this.id) return () => this.#open();
    const first = this.previews.first(view);
    if (first) return first;
    if (!this.current || (this.done && !this.#hasJob)) return () => this.#start();
    if (this.saving && !this.running) return () => this.#save();
    return view && this.previews.next(view);
  }

  /** Take note of a request that failed. A photo that the server forgot is simply sent again. */
  fail(error) {
    if (error.code === "not_found") this.#loseServer();
    else Object.assign(this, { failure: error, saving: null });
  }

  async poll(wait = WAIT) {
    this.#learn(await json("GET", `photos/${this.id}`, { wait }));
  }

  /** Tell the server that the photo is still open here; it forgets those it hears nothing of. */
  touch() {
    if (this.id) call("GET", `photos/${this.id}`).catch(() => {});
  }

  async release() {
    const { id } = this;
    this.#loseServer();
    if (id) await forget(`photos/${id}`);
  }

  #numbers({ off }) {
    const faces = this.#found.faces.filter((face) => this.edits.isOff(face) === off);
    return faces.map(({ number }) => number);
  }

  /** Names all that decides which faces a job finds. */
  get #search() {
    return JSON.stringify(this.edits.options.missed ?? null);
  }

  /**
   * The slow method is spared the faces that are off, so a fast job first learns their numbers.
   * With every face off, the fast job is all that is needed.
   */
  get #options() {
    const { options, off } = this.edits;
    if (!this.isSlow || !off.length) return options;
    const { search, faces } = this.#found;
    const allOff = faces.length && !this.#numbers({ off: false }).length;
    return search !== this.#search || allOff ? { ...options, method: "fast" } : options;
  }

  get #recipe() {
    return JSON.stringify([this.#options, this.edits.strokes.map(({ serial }) => serial)]);
  }

  #loseServer() {
    this.id = null;
    this.#hasJob = this.#hasSlowWork = false;
    if (this.running) this.job = null;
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

  async #start() {
    const options = this.#options;
    const slow = options.method === "invert";
    const face = slow && this.applied.skip.length ? this.#numbers({ off: false }) : [];
    const asked = { recipe: this.#recipe, search: this.#search, face };
    const body = await maskOf(this.edits.strokes, this.size);
    const parameters = { ...options, face, stretch: true, wait: WAIT };
    const status = await json("POST", `photos/${this.id}/job`, parameters, { body });
    this.#asked = asked;
    this.#hasJob = true;
    this.#hasSlowWork ||= slow;
    this.#learn(status);
  }

  async #cancel() {
    Object.assign(this, { cancelling: false, saving: null });
    if (this.running) this.#learn(await json("DELETE", `photos/${this.id}/job`));
  }

  #learn({ job }) {
    Object.assign(this, { job, heard: performance.now() });
    if (job.state === "done") this.#found = { search: this.#asked.search, faces: job.faces };
    // An older correction may stay on show for a moment, but not for a long job or a failed one.
    else this.previews.dropCorrection();
  }

  async #save() {
    if (this.done) {
      const { result } = this;
      const parameters = { ...this.applied, ...this.saving };
      const response = await call("GET", `photos/${this.id}/result`, parameters);
      Object.assign(this, { notes: await save(response), saved: result });
    }
    this.saving = null;
  }
}
