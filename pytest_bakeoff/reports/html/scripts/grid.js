// Opening a cell of the grid, and moving between cells by keyboard.

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// Open the trial that most needs a look, of those that match the filters.
function openCell(cell) {
  const trials = matchingTrials(cell.parentElement).filter((each) => each.column === cell.cellIndex - 1);
  const odd = (trial) => trial.flagged || trial.outcome === "error";
  location.hash = addressOf(trials.find(hasFailed) ?? trials.find(odd) ?? trials[0]);
}

// The grid is one stop for the Tab key, however many cells it has.
let tabStop;
function setTabStop(button = grid.querySelector("tr:not([hidden]) button:enabled")) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = button;
  if (button) button.tabIndex = 0;
}

function neighbour(cell, [down, right]) {
  let [y, x] = [cell.parentElement.sectionRowIndex, cell.cellIndex];
  while ((cell = rows[(y += down)]?.cells[(x += right)])) {
    const button = cell.querySelector("button:enabled");
    if (button && !rows[y].hidden) return button;
  }
}

grid.addEventListener("click", ({ target }) => {
  if (target.matches("button")) openCell(target.parentElement);
});
grid.addEventListener("focusin", ({ target }) => setTabStop(target));
grid.addEventListener("keydown", (event) => {
  if (!MOVES[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  neighbour(event.target.parentElement, MOVES[event.key])?.focus();
});
setTabStop();
