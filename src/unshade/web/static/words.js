// What the page says about a photo and about Download all.

import { isProtecting, touchesFace } from "./marks.js";
import { title } from "./tasks.js";

const listed = (items) => new Intl.ListFormat("en-GB").format(new Set(items));
const sentence = (text) => title(text).replace(/[^.!?]$/, "$&.");
const working = (text) => ({ lines: [text], kind: "working", controls: ["progress"] });

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** The message over the picture: its lines, its kind, and the controls that go with it. */
export function status(photo, tool) {
  const { problem, job } = photo;
  const { task, strokes } = photo.edits;
  const otherTask = task.without_face ? ["other-task"] : [];
  if (problem?.code === "no_face") {
    const lines = [
      `No face was found, and ${title(task.name)} needs one.`,
      "Use “Mark face” to show where one is.",
    ];
    return tool === "box" ? {} : { lines, kind: "failed", controls: otherTask };
  }
  if (problem) return { lines: [sentence(problem.message)], kind: "failed", controls: ["retry"] };
  if (!photo.previews.overview?.before) return working("Opening…");
  if (photo.running) {
    const text = job.state === "queued" ? "Waiting for other work…" : `${title(job.stage)}…`;
    return { ...working(text), controls: ["progress", "cancel"], progress: job.progress };
  }
  if (photo.cancelled) return { lines: ["Cancelled."], controls: ["retry"] };
  if (photo.saving) return working("Saving at full size…");
  if (!photo.ready) return working("Working…");
  if (photo.notes.length) return { lines: photo.notes.map(sentence), controls: ["dismiss"] };
  const last = strokes.at(-1);
  if (task.without_face && last?.tool === "brush" && !touchesFace(last, job.faces)) {
    const text = `${title(task.name)} corrects only faces, and there is none under the brush.`;
    return { lines: [text], controls: otherTask };
  }
  return {};
}

/** What was found, and what was done about it. */
export function outcome(photo) {
  if (!photo.done || photo.problem) return "";
  const { job, changes, applied, edits } = photo;
  const off = photo.faces.filter((face) => edits.isOff(face)).length;
  const switched = off ? ` ${counted(off, "face")} switched off.` : "";
  if (job.empty) {
    const where = edits.strokes.length && !isProtecting(edits.strokes) ? " under the brush" : "";
    return `Found nothing to remove${where}, so the photo is unchanged.${switched}`;
  }
  const found = `Found ${listed(job.findings)}.`;
  if (!applied.strength) return `${found} At strength 0, the photo is unchanged.`;
  if (!changes.length) return `${found}${switched} The photo is unchanged.`;
  return `${found} Applied ${listed(changes.map(({ task }) => title(task)))}.${switched}`;
}

/** The hint under the tools. */
export function scope({ edits: { strokes } }, tool) {
  const protecting = isProtecting(strokes);
  if (tool === "box") return "Drag a box round a face that was missed. It joins those found.";
  if (tool === "erase") return "Erase what should stay as it is.";
  if (tool === "brush" && protecting) return "Paint to bring back a part that you erased.";
  if (tool === "brush") return "Paint over what to fix. Nothing else changes.";
  if (protecting) return "The erased region stays as it is.";
  if (strokes.at(-1)?.tool === "erase") return "Only the painted region changes, less what you erased.";
  return strokes.length ? "Only the painted region changes." : "Wherever it is found.";
}

/** The word under a thumbnail. */
export function verdict(photo) {
  if (photo.problem) return photo.problem.code === "no_face" ? "No face" : "Failed";
  if (photo.done) return photo.changes.length ? "Changed" : "Unchanged";
  if (photo.cancelled) return "Cancelled";
  return photo.running ? "Working…" : "Waiting";
}

/** How Download all is going or went: a headline, and a line for each photo that needs one. */
export function report({ total, added, leftOut, ended, failure }) {
  const about = (photo, text) => `${photo.file.name}: ${sentence(text)}`;
  const lines = leftOut.map(({ photo, reason }) => `Left out ${about(photo, reason)}`);
  const finished = added.length + leftOut.length;
  if (!ended) {
    const headline = `Adding photo ${Math.min(finished + 1, total)} of ${total} to the ZIP…`;
    return { headline, lines: [], progress: finished / total };
  }
  if (failure) return { headline: `No ZIP was saved. ${failure}`, lines };
  const changed = added.filter(({ tasks }) => tasks.length).length;
  const parts = `${changed} changed, ${added.length - changed} unchanged`;
  const notes = added.flatMap(({ photo, notes }) => notes.map((note) => about(photo, note)));
  const headline = `The ZIP has ${added.length} of ${counted(total, "photo")}: ${parts}.`;
  return { headline, lines: [...lines, ...notes] };
}
