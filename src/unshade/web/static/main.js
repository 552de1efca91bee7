// Joins the controls to the open photos, and makes the photos' requests one at a time.

import { listen } from "./gestures.js";
import { $, $$, showPanel } from "./panel.js";
import { Photo } from "./photo.js";
import { Stage } from "./stage.js";
import { showStrip } from "./strip.js";
import { buildControls, defaultSettings, info } from "./tasks.js";

const SETTLE = 120; // ms of stillness before a drag or a zoom asks for exact pixels
const HEARTBEAT = 30_000; // ms
const ZOOM_STEP = 1.5;

buildControls($("#settings"));

const defaults = defaultSettings();
let photos = []; // closed ones stay until the server has let go of them
let active = null;
let working = false;
let timer = 0;

const open = () => photos.filter(({ closed }) => !closed);

const stage = new Stage($("#stage"), {
  onResize: () => changed(SETTLE),
  onFace(number) {
    if (!active.off.delete(number)) active.off.add(number);
    changed();
  },
});

function render() {
  $("#welcome").hidden = Boolean(active);
  $("#editor").hidden = $("#name").hidden = $("#size").hidden = !active;
  $("#editor").ariaBusy = working || timer > 0;
  stage.show(active);
  showStrip(open(), active, { onOpen: select, onClose: close });
  if (active) showPanel(active, stage, open().length);
}

/** The most pressing request and its photo: the one on show first, waiting for jobs last. */
function nextRequest() {
  const adjusting = $("#strength").matches(":hover, :focus");
  const view = { tile: stage.camera?.tile, mode: stage.mode, adjusting };
  const turn = open().find(({ saving }) => saving);
  const ordered = active ? [active, ...photos.filter((photo) => photo !== active)] : photos;
  for (const photo of ordered) {
    const request = photo.next({ view: photo === active && view, saving: photo === turn });
    if (request) return [photo, request];
  }
  const waiting = ordered.find(({ running, failure }) => running && !failure);
  return waiting && [waiting, () => waiting.poll()];
}

async function work() {
  timer = 0;
  if (working) return;
  working = true;
  for (let next; (next = nextRequest()); render()) await next[0].attempt(next[1]);
  photos = open();
  working = false;
  render();
}

function changed(delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(work, delay);
  render();
}

function select(photo) {
  if (active && active !== photo) active.overview = active.detail = null;
  active = photo;
  if (!photo?.takes("box") && stage.tool === "box") stage.tool = null;
  changed();
}

function add(files) {
  const added = [...files].map((file) => new Photo(file, defaults));
  photos.push(...added);
  if (added.length) select(added[0]);
}

function close(photo) {
  const index = open().indexOf(photo);
  photo.closed = true;
  select(photo === active ? (open()[index] ?? open().at(-1) ?? null) : active);
  $(active ? "#stage" : "#welcome .add").focus();
}

function set(name, value) {
  active.own = { ...active.settings, [name]: value };
  Object.assign(defaults, active.own);
  if (name === "task" && stage.tool === "box") stage.tool = null;
}

function pick(tool) {
  if (tool === "box" && !active.takes("box")) return;
  Object.assign(stage, { tool: stage.tool === tool ? null : tool, draft: null });
  $("#pen").hidden = true;
  if (stage.tool) stage.element.focus();
}

function download(chosen) {
  for (const photo of chosen) {
    photo.retry();
    photo.saving = { format: $("#format").value || undefined };
  }
}

function cancel() {
  for (const photo of photos) photo.saving = null;
  active.cancelling = true;
}

const actions = {
  "#zoom-in": () => stage.camera?.zoom(stage.camera.scale * ZOOM_STEP),
  "#zoom-out": () => stage.camera?.zoom(stage.camera.scale / ZOOM_STEP),
  "#fit": () => stage.camera?.fit(),
  "#actual": () => stage.camera?.zoom(1),
  "[name=mode]": ({ value }) => (stage.mode = value),
  "[data-tool]": ({ dataset }) => pick(dataset.tool),
  "#undo": () => active.draw(active.marks.slice(0, -1)),
  "#clear": () => active.draw([]),
  "#download": () => download([active]),
  "#download-all": () => download(open()),
  "#cancel": cancel,
  "#retry": () => active.retry(),
  "#other-task": () => set("task", active.task.without_face),
  "#dismiss": () => (active.notes = []),
  ".add": () => $("#picker").click(),
  "#help": () => $("dialog").showModal(),
};
for (const [selector, act] of Object.entries(actions)) {
  for (const control of $$(selector)) {
    control.onclick = () => {
      act(control);
      changed();
    };
  }
}

const shortcuts = {
  "+": "#zoom-in", "=": "#zoom-in", "-": "#zoom-out", 0: "#fit", 1: "#actual",
  c: "[value=compare]", r: "[value=after]", m: "[value=mask]",
  b: "[data-tool=brush]", e: "[data-tool=erase]", f: "[data-tool=box]",
  z: "#undo", d: "#download", "?": "#help",
};
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const browsers = (event.ctrlKey || event.metaKey || event.altKey) && key !== "z";
  if (!active || browsers || $("dialog").open || event.target === $("#format")) return;
  const escape = stage.tool ? `[data-tool=${stage.tool}]` : "#cancel";
  const selector = key === "escape" ? escape : shortcuts[key];
  if (selector) $(selector).click();
});

$("#settings").oninput = ({ target: { name, type, value } }) => {
  set(name, type === "range" ? Number(value) : value);
  changed(name === "strength" ? SETTLE : 0);
};
$("#strength").onpointerenter = $("#strength").onfocus = () => changed();

listen(stage, {
  brushWidth: () => Number($("#width").value),
  onChange: () => changed(SETTLE),
  onMark(mark) {
    active.draw([...active.marks, mark]);
    if (mark.tool === "box") pick("box");
  },
});

$("#picker").onchange = ({ target }) => {
  add(target.files);
  target.value = "";
};
addEventListener("paste", ({ clipboardData }) => add(clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}

setInterval(() => photos.forEach((photo) => photo.touch()), HEARTBEAT);
addEventListener("pagehide", () => photos.forEach((photo) => photo.release()));
addEventListener("pageshow", () => changed());

$("#endpoint").textContent = `${location.origin}/api/${defaults.task}`;
for (const format of info.formats) $("#format").add(new Option(format.toUpperCase(), format));
