// Shows the state of a photo in the settings panel and the message over the picture.

import { strokesOf } from "./marks.js";

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

const percent = (fraction) => `${Math.round(fraction * 100)}%`;

/** Unchanged text is left alone, or a screen reader would say it again. */
function say(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/** What to tell the user: a text, its kind, and the controls that go with it. */
function status(photo, tool) {
  const { problem, job } = photo;
  if (problem?.code === "no_face") {
    const text = "No face was found. Use “Mark face” to show where one is.";
    return tool ? {} : { text, kind: "failed", controls: photo.task.without_face ? ["other-task"] : [] };
  }
  if (problem) return { text: problem.message, kind: "failed", controls: ["retry"] };
  if (!photo.overview?.before) return { text: "Opening…", kind: "working", controls: ["progress"] };
  if (photo.running) {
    const text = job.state === "queued" ? "Waiting for other work…" : `${job.stage}…`;
    return { text, kind: "working", controls: ["progress", "cancel"], progress: job.progress };
  }
  if (photo.current && !photo.done) return { text: "Cancelled.", controls: ["retry"] };
  if (photo.saving) return { text: "Saving at full size…", kind: "working", controls: ["progress"] };
  if (!photo.done) return { text: "Working…", kind: "working", controls: ["progress"] };
  if (photo.notes.length) return { text: photo.notes.join(" "), controls: ["dismiss"] };
  if (job.empty && !tool) return { text: "Found nothing to remove, so the photo is unchanged." };
  return {};
}

function scope(photo, tool) {
  if (tool === "box") return "Drag a box round a face that was missed. It alone is corrected.";
  if (tool === "erase") return "Paint over what should stay as it is.";
  if (tool === "brush") return "Paint over what to fix. Nothing else changes.";
  if (strokesOf(photo.marks).length) return "Only the painted region changes.";
  if (!photo.faces.length) return "Wherever it is found, unless you brush a region.";
  const count = `${photo.chosen.length} of ${photo.faces.length}`;
  return `Faces to correct: ${count}. Click a face to switch it on or off.`;
}

export function showPanel(photo, { tool, camera }, count) {
  const { size, fullStrength } = photo;
  const settings = { ...photo.settings, strength: Math.min(photo.settings.strength, fullStrength) };
  $("#strength").max = fullStrength;
  say("#name", photo.file.name);
  say("#size", size ? `${size.width} × ${size.height}` : "");
  say("#zoom", camera ? percent(camera.scale) : "");
  say("#scope", scope(photo, tool));
  say("#other-task", `Treat as a ${photo.task.without_face}`);

  for (const input of $$("#settings input")) {
    const value = settings[input.name];
    if (input.type === "radio") input.checked = input.value === value;
    else [input.value, input.ariaValueText] = [value, percent(value)];
  }
  for (const { name } of $$("#settings [type=range]")) say(`output[for=${name}]`, percent(settings[name]));
  for (const button of $$("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  for (const row of $$("[data-option]")) row.hidden = !photo.takes(row.dataset.option);
  $("[data-tool=box]").hidden = !photo.takes("box");
  $("#width-row").hidden = !tool || tool === "box";
  $("#history").hidden = !photo.marks.length;
  $("#download").disabled = Boolean(photo.problem);
  $("#download-all").hidden = count < 2;

  const { text = "", kind = "", controls = [], progress } = status(photo, tool);
  Object.assign($("#status"), { hidden: !text, className: kind });
  say("#message", text);
  for (const control of $$("#status [id]:not(p)")) control.hidden = !controls.includes(control.id);
  if (progress) $("#progress").value = progress;
  else $("#progress").removeAttribute("value");
}
