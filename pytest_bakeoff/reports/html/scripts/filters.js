// Narrowing the grid by task, outcome, flag and agent, and listing the trials that are left.

const filters = byId("filters");
const { task, outcome, flag, agent, view } = filters.elements;

function matches(trial) {
  const outcomes = ["", trial.outcome, trial.failure, hasFailed(trial) && "failed"];
  const flags = ["", ...(trial.flags ?? []), trial.flagged && "*"];
  const agents = ["", String(trial.column)];
  return outcomes.includes(outcome.value) && flags.includes(flag.value) && agents.includes(agent.value);
}

function matchingTrials(row) {
  if (!taskOf(row).toLowerCase().includes(task.value.trim().toLowerCase())) return [];
  return dataOf(row).trials.filter((trial) => !trial.baseline && matches(trial));
}

function narrowGrid(trialsByRow) {
  rows.forEach((row, index) => {
    const columns = trialsByRow[index].map((trial) => trial.column);
    row.hidden = !columns.length;
    for (const button of row.querySelectorAll("button")) {
      button.disabled = !columns.includes(button.parentElement.cellIndex - 1);
    }
  });
  for (const cell of byId("grid-view").querySelectorAll("tr > :not(:first-child)")) {
    cell.hidden = agent.value !== "" && agent.value !== String(cell.cellIndex - 1);
  }
  setTabStop();
}

function drawList(trials) {
  const list = byId("list-view");
  list.replaceChildren();
  for (const trial of trials) {
    const item = add(list, "li");
    add(item, "a", trial.name).href = addressOf(trial);
    add(item, "b", trial.outcome);
    add(item, "small", [trial.reason, ...(trial.flags ?? [])].filter(Boolean).join(" · "));
  }
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function applyFilters() {
  const trialsByRow = rows.map(matchingTrials);
  const trials = trialsByRow.flat();
  const tasks = trialsByRow.filter((each) => each.length).length;
  narrowGrid(trialsByRow);
  drawList(view.value === "list" ? trials : []);
  byId("grid-view").hidden = view.value !== "grid" || !tasks;
  byId("list-view").hidden = view.value !== "list" || !tasks;
  const found = tasks ? `${counted(trials.length, "trial")} of ${counted(tasks, "task")}` : "No trial";
  const isFiltered = [task, outcome, flag, agent].some((field) => field.value);
  byId("matches").textContent = isFiltered ? `${found} ${trials.length > 1 ? "match" : "matches"}.` : "";
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  filters.reset();
  applyFilters();
});
