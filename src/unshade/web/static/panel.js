// Shows the state of the photo on show in the settings panel and the messages round the picture.

import { $, $$, fill, fromTemplate, say, sayEach } from "./dom.js";
import { counted, outcome, report, scope, status } from "./words.js";

const FACE_MARGIN = 1.4; // a face's button shows this much more than its box

const percent = (fraction) => `${Math.round(fraction * 100)}%`;

export function showPanel(album, { tool, camera }) {
  const photo = album.active;
  const { size, edits } = photo;
  say($("#name"), photo.file.name);
  say($("#size"), size ? `${size.width} × ${size.height}` : "");
  say($("#zoom"), camera ? percent(camera.scale) : "");
  say($("#outcome"), outcome(photo));
  say($("#scope"), scope(photo, tool));
  say($("#other-task"), `Treat as a ${edits.task.without_face}`);
  showSettings(edits);
  showSharing(album);
  showFaces(photo);
  showTools(edits, tool);
  showStatus(status(photo, tool));
  showSaving(album);
}

function showSettings({ settings, task }) {
  $("#strength").max = task.max_strength;
  for (const row of $$("[data-option]")) row.hidden = !(row.dataset.option in settings);
  for (const input of $$("#settings input").filter(({ name }) => name in settings)) {
    const value = settings[input.name];
    if (input.type === "radio") input.checked = input.value === value;
    else {
      [input.value, input.ariaValueText] = [value, percent(value)];
      say($(`output[for=${input.name}]`), percent(value));
    }
  }
}

function showSharing({ open, overridden }) {
  $("#sharing").hidden = open.length < 2;
  $("#undo-all").hidden = !overridden;
  say($("#shared"), overridden ? `Applied to ${counted(overridden.length, "other photo")}.` : "");
}

function showFaces({ faces, edits, previews: { overview } }) {
  $("#who").hidden = !faces.length;
  const buttons = fill($("#switches"), faces.length, () => fromTemplate("switch"));
  faces.forEach((face, index) => {
    const button = buttons[index];
    button.value = face.number;
    button.ariaLabel = `Face ${face.number}`;
    button.ariaPressed = !edits.isOff(face);
    const canvas = button.querySelector("canvas");
    const context = canvas.getContext("2d");
    context.reset();
    if (!overview?.before) return;
    const [x, y, width, height] = face.box.map((length) => length * overview.scale);
    const side = FACE_MARGIN * Math.max(width, height);
    const square = [x + (width - side) / 2, y + (height - side) / 2, side, side];
    context.imageSmoothingQuality = "high";
    context.drawImage(overview.before, ...square, 0, 0, canvas.width, canvas.height);
  });
}

function showTools({ task, marks, canUndo, canRedo }, tool) {
  for (const button of $$("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  $("[data-tool=box]").hidden = !task.finds_faces;
  $("#width-row").hidden = !tool || tool === "box";
  $("#history").hidden = !canUndo && !canRedo;
  $("#undo").disabled = !canUndo;
  $("#redo").disabled = !canRedo;
  $("#clear").disabled = !marks.length;
}

function showStatus({ lines = [], kind = "", controls = [], progress }) {
  Object.assign($("#status"), { hidden: !lines.length, className: kind });
  sayEach($("#message"), lines);
  for (const control of $$("#status > :is(button, progress)")) {
    control.hidden = !controls.includes(control.id);
  }
  if (progress) $("#progress").value = progress;
  else $("#progress").removeAttribute("value");
}

function showSaving({ active, open, archive, archiving }) {
  // After a request that failed, Download tries again, perhaps in another format.
  $("#download").disabled = Boolean(active.problem) && !active.failure;
  Object.assign($("#download-all"), { hidden: open.length < 2, disabled: archiving });
  $("#report").hidden = !archive;
  if (!archive) return;
  const { headline, lines, progress = 1 } = report(archive);
  say($("#headline"), headline);
  sayEach($("#details"), lines);
  Object.assign($("#zipped"), { hidden: !archiving, value: progress });
  $("#stop-zip").hidden = !archiving;
  $("#close-report").hidden = archiving;
}
