// All that the user has asked for on one photo. It lives in the page and belongs to that photo
// alone, so nothing that the server forgets and no other photo can change it.

import { boxesOf, isProtecting, strokesOf } from "./marks.js";
import { info, taskNamed } from "./tasks.js";

const SAME_FACE = 0.25; // of a face's width, between the centres of two boxes round it

const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function isSameFace(box, other) {
  const [[x0, y0], [x1, y1]] = [centre(box), centre(other)];
  return Math.hypot(x1 - x0, y1 - y0) <= SAME_FACE * box[2];
}

export class Edits {
  stated = {}; // the settings that were chosen; the rest are the task's defaults
  off = []; // boxes of the faces to leave alone, as marking a face changes their numbers

  #history = [[]]; // each state of the marks
  #now = 0;

  get task() {
    return taskNamed(this.stated.task) ?? info.tasks[0];
  }

  /** The task, and a value for each of its controls. */
  get settings() {
    const { name, defaults, max_strength } = this.task;
    const values = Object.entries(defaults).map(([key, value]) => [key, this.stated[key] ?? value]);
    const settings = { task: name, ...Object.fromEntries(values) };
    return { ...settings, strength: Math.min(settings.strength, max_strength) };
  }

  set(name, value) {
    this.stated = { ...this.stated, [name]: value };
  }

  get isUntouched() {
    return !Object.keys(this.stated).length && !this.off.length && !this.marks.length;
  }

  /** A job's parameters. Strength is applied later, and needs no new job. */
  get options() {
    const { strength, ...others } = this.settings;
    const missed = this.task.finds_faces ? boxesOf(this.marks).map(String) : undefined;
    return { ...others, missed, confine: isProtecting(this.strokes) };
  }

  isOff({ box }) {
    return this.off.some((known) => isSameFace(known, box));
  }

  toggle(face) {
    const others = this.off.filter((known) => !isSameFace(known, face.box));
    this.off = this.isOff(face) ? others : [...others, face.box];
  }

  get marks() {
    return this.#history[this.#now];
  }

  get strokes() {
    return strokesOf(this.marks);
  }

  /** Replace the marks, as one step that can be undone. */
  draw(marks) {
    this.#history.splice(++this.#now, Infinity, marks);
  }

  get canUndo() {
    return this.#now > 0;
  }

  get canRedo() {
    return this.#now < this.#history.length - 1;
  }

  undo() {
    if (this.canUndo) this.#now--;
  }

  redo() {
    if (this.canRedo) this.#now++;
  }
}
