"use strict";
// Other people's text enters the page through textContent only.
const byId = (id) => document.getElementById(id);
const grid = byId("grid");
const dialog = byId("trial");
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const PATCH_LINES = { "+": "added", "-": "removed", "@": "hunk" };
const OPEN_AT_FIRST = ["Flags", "Failed tests", "Patch"];

function add(parent, tag, text = "", className = "") {
  const element = Object.assign(document.createElement(tag), { textContent: text, className });
  return parent.appendChild(element);
}

function addSection(body, title, text) {
  const section = add(body, "details");
  section.open = OPEN_AT_FIRST.includes(title);
  add(section, "summary", title);
  const block = add(section, "pre", title === "Patch" ? "" : text);
  if (title === "Patch") {
    for (const line of text.split(/(?<=\n)/)) add(block, "span", line, PATCH_LINES[line[0]]);
  }
}

function showTrial(trial, texts, digest) {
  const body = byId("trial-body");
  body.replaceChildren();
  byId("trial-name").textContent = trial.name;
  const verdict = add(body, "p");
  add(verdict, "b", trial.outcome);
  if (trial.reason) add(verdict, "span", `: ${trial.reason}`);
  const facts = add(body, "dl");
  for (const [name, value] of Object.entries({ ...trial.facts, "task digest": digest })) {
    if (!value) continue;
    add(facts, "dt", name);
    add(facts, "dd", value);
  }
  for (const [title, index] of Object.entries(trial.sections)) addSection(body, title, texts[index]);
}

function openCell(cell) {
  const row = cell.parentElement;
  const { cells, texts } = JSON.parse(byId("details").children[row.sectionRowIndex].text);
  const numbers = byId("trial-numbers");
  numbers.replaceChildren();
  for (const trial of cells[cell.cellIndex - 1]) {
    const button = add(numbers, "button", `${trial.number}: ${trial.outcome}`);
    button.addEventListener("click", () => {
      for (const each of numbers.children) each.setAttribute("aria-pressed", each === button);
      showTrial(trial, texts, row.dataset.digest);
    });
  }
  numbers.firstChild.click();
  dialog.showModal();
}

// The grid is one stop for the Tab key, however many cells it has.
let tabStop;
function setTabStop(button) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = button;
  if (button) button.tabIndex = 0;
}

function neighbour(cell, [down, right]) {
  const rows = [...grid.rows].filter((row) => !row.hidden);
  let [y, x] = [rows.indexOf(cell.parentElement), cell.cellIndex];
  while ((cell = rows[(y += down)]?.cells[(x += right)])) {
    const button = cell.querySelector("button");
    if (button) return button;
  }
}

grid.addEventListener("click", ({ target }) => {
  if (target.matches("button")) openCell(target.parentElement);
});
grid.addEventListener("focusin", ({ target }) => setTabStop(target));
grid.addEventListener("keydown", (event) => {
  if (!STEPS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  neighbour(event.target.parentElement, STEPS[event.key])?.focus();
});
byId("filter").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const row of grid.rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  setTabStop(grid.querySelector("tr:not([hidden]) button"));
});
byId("close").addEventListener("click", () => dialog.close());
setTabStop(grid.querySelector("button"));
