// Joins the controls to the open photos, and makes their requests one at a time.

import { Album } from "./album.js";
import { $, $$ } from "./dom.js";
import { listen } from "./gestures.js";
import { listenToKeys } from "./keys.js";
import { showPanel } from "./panel.js";
import { attempt } from "./server.js";
import { yieldToScrolling } from "./sliders.js";
import { Stage } from "./stage.js";
import { isChanged, showStrip, shownOf } from "./strip.js";
import { buildControls, info } from "./tasks.js";

const SETTLE = 120; // ms of stillness before a drag or a zoom asks for exact pixels
const HEARTBEAT = 30_000; // ms
const ZOOM_STEP = 1.5;

buildControls($("#settings"));

const album = new Album();
const stage = new Stage($("#stage"), { onResize: () => changed(SETTLE) });
let working = false;
let timer = 0;

const edits = () => album.active.edits;
const format = () => $("#format").value || undefined;

function render() {
  const { active } = album;
  $("#welcome").hidden = Boolean(active);
  $("#editor").hidden = $("#name").hidden = $("#size").hidden = !active;
  $("#editor").ariaBusy = working || timer > 0;
  stage.show(active);
  showStrip(album, { onOpen: select, onClose: close });
  if (active) showPanel(album, stage);
}

function view() {
  const adjusting = $("#strength").matches(":hover, :focus");
  return { tile: stage.camera?.tile, mode: stage.mode, adjusting };
}

async function work() {
  timer = 0;
  if (working) return;
  working = true;
  for (let next; (next = album.next(view())); render()) await attempt(...next);
  working = false;
  render();
}

function changed(delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(work, delay);
  render();
}

function add(files) {
  album.add(files);
  changed();
}

function select(photo) {
  if (photo) album.select(photo);
  changed();
}

function step(by) {
  const shown = shownOf(album);
  select(shown[shown.indexOf(album.active) + by]);
}

function close(photo) {
  const question = `Close ${photo.file.name}? Your changes to it have not been downloaded.`;
  if (photo.hasUnsavedWork && !confirm(question)) return;
  album.close(photo);
  changed();
  $(album.active ? "#stage" : "#welcome .add").focus();
}

function download() {
  album.active.retry();
  album.active.saving = { format: format() };
}

function toggle(number) {
  edits().toggle(album.active.faces[number - 1]);
  changed();
}

const actions = {
  "#zoom-in": () => stage.camera?.zoom(stage.camera.scale * ZOOM_STEP),
  "#zoom-out": () => stage.camera?.zoom(stage.camera.scale / ZOOM_STEP),
  "#fit": () => stage.camera?.fit(),
  "#actual": () => stage.camera?.zoom(1),
  "[name=mode]": ({ target }) => (stage.mode = target.value),
  "[data-tool]": ({ currentTarget }) => stage.pick(currentTarget.dataset.tool),
  "#undo": () => edits().undo(),
  "#redo": () => edits().redo(),
  "#clear": () => edits().draw([]),
  "#switches": ({ target }) => target.value && toggle(target.value),
  "#apply-all": () => album.applyToAll(),
  "#undo-all": () => album.undoApplyToAll(),
  "#download": ({ detail: clicks }) => clicks < 2 && download(),
  "#download-all": () => album.downloadAll(format()),
  "#stop-zip": () => album.archive.abandon("You cancelled it."),
  "#close-report": () => (album.archive = null),
  "#cancel": () => (album.active.cancelling = true),
  "#retry": () => album.active.retry(),
  "#other-task": () => album.set("task", edits().task.without_face),
  "#dismiss": () => (album.active.notes = []),
  "#previous": () => step(-1),
  "#next": () => step(1),
  "#only-changed": ({ target }) =>
    target.checked && !isChanged(album.active) && select(album.open.find(isChanged)),
  ".add": () => $("#picker").click(),
  "#help": () => $("dialog").showModal(),
};
for (const [selector, act] of Object.entries(actions)) {
  for (const control of $$(selector)) {
    control.onclick = (event) => {
      act(event);
      changed();
    };
  }
}
listenToKeys();

$("#settings").oninput = ({ target: { name, type, value } }) => {
  album.set(name, type === "range" ? Number(value) : value);
  changed(name === "strength" ? SETTLE : 0);
};
$("#strength").onpointerenter = $("#strength").onfocus = () => changed();
$$("[type=range]").forEach(yieldToScrolling);

listen(stage, {
  brushWidth: () => Number($("#width").value),
  onChange: () => changed(SETTLE),
  onFace: toggle,
  onMark(mark) {
    edits().draw([...edits().marks, mark]);
    if (mark.tool === "box") stage.pick("box");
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

setInterval(() => album.touch(), HEARTBEAT);
addEventListener("beforeunload", (event) => album.hasUnsavedWork && event.preventDefault());
addEventListener("pagehide", () => album.leave());
addEventListener("pageshow", () => changed());

$("#endpoint").textContent = `${location.origin}/api/${info.tasks[0].name}`;
for (const name of info.formats) $("#format").add(new Option(name.toUpperCase(), name));
