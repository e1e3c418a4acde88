// The trials, and helpers for the other scripts, which are joined after this one.
"use strict";

const byId = (id) => document.getElementById(id);
const grid = byId("grid");
const rows = [...grid.rows];

// Other people's text enters the page through here only, as text.
function add(parent, tag, text = "", className = "") {
  const element = Object.assign(document.createElement(tag), { textContent: text, className });
  return parent.appendChild(element);
}

const parsedRows = new Map();

// Return a row's {digest, trials, texts}, which are parsed when they are first needed.
function dataOf(row) {
  if (!parsedRows.has(row)) {
    parsedRows.set(row, JSON.parse(byId("data").children[row.sectionRowIndex].text));
  }
  return parsedRows.get(row);
}

const taskOf = (row) => row.cells[0].textContent;
const hasFailed = (trial) => trial.outcome === "unresolved" || trial.outcome === "disqualified";
