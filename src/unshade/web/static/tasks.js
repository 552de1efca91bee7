// The server's tasks and options, and the controls that are built from them.

import { fromTemplate } from "./dom.js";
import { json } from "./server.js";

const SLIDER_STEP = 0.05;

export const info = await json("GET", "info");

export const taskNamed = (name) => info.tasks.find((task) => task.name === name);

export const title = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function radio(name, value, caption) {
  const label = fromTemplate("choice");
  Object.assign(label.querySelector("input"), { name, value });
  label.querySelector("small").before(title(value));
  label.querySelector("small").textContent = caption;
  return label;
}

function taskButton({ name, caption, icon }) {
  const label = radio("task", name, caption);
  label.title = caption; // a small screen has no room to show it
  label.querySelector("input").after(fromTemplate("icon"));
  label.querySelector("path").setAttribute("d", icon);
  return label;
}

function slider({ name, label, limits: [min, max] }) {
  const row = fromTemplate("slider");
  Object.assign(row.querySelector("label"), { htmlFor: name, textContent: label });
  row.querySelector("output").htmlFor = name;
  Object.assign(row.querySelector("input"), { id: name, name, min, max, step: SLIDER_STEP });
  return row;
}

function choice({ name, label, choices }) {
  const row = fromTemplate("choices");
  row.querySelector("legend").textContent = label;
  row.querySelector("div").append(...Object.entries(choices).map((each) => radio(name, ...each)));
  return row;
}

export function buildControls(settings) {
  settings.querySelector("#tasks").append(...info.tasks.map(taskButton));
  for (const control of info.controls) {
    const row = control.limits ? slider(control) : choice(control);
    row.dataset.option = control.name;
    settings.append(row);
  }
}
