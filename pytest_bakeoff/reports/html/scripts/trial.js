// Drawing one trial in the dialog.

const PATCH_LINES = [["hunk", /^(@@|diff |--- |\+\+\+ )/], ["added", /^\+/], ["removed", /^-/]];
const EXPLAINING = ["Why it failed", "Failed tests", "Flags"];
const OPEN_AT_FIRST = [...EXPLAINING, "Stray files", "Patch", "Steps"];

function drawTrial(trial, { trials, texts, digest }) {
  byId("trial-name").textContent = trial.name + (trial.baseline ? " in the baseline" : "");
  drawNumbers(trial, trials.filter((each) => each.column === trial.column));
  const body = byId("trial-body");
  body.replaceChildren();
  const verdict = add(body, "p", "", "verdict");
  add(verdict, "b", trial.outcome);
  if (trial.reason) verdict.append(`: ${trial.reason}`);
  const addSections = (explaining) => {
    for (const [title, content] of trial.sections) {
      if (EXPLAINING.includes(title) !== explaining) continue;
      addSection(body, title, Array.isArray(content) ? content : texts[content]);
    }
  };
  addSections(true);
  const facts = add(body, "dl", "", "facts");
  for (const [name, value] of [...trial.facts, ["task digest", digest]]) {
    if (!value) continue;
    add(facts, "dt", name);
    add(facts, "dd", value);
  }
  addSections(false);
}

// Link to the same agent's other trials of the task, in this run and in the baseline.
function drawNumbers(shown, trials) {
  const numbers = byId("trial-numbers");
  const hadFocus = numbers.contains(document.activeElement);
  numbers.replaceChildren();
  for (const trial of trials.sort((a, b) => !!a.baseline - !!b.baseline)) {
    const label = `${trial.baseline ? "baseline " : ""}${trial.number}: ${trial.outcome}`;
    const button = add(numbers, "button", label);
    button.setAttribute("aria-pressed", trial === shown);
    button.addEventListener("click", () => location.replace(addressOf(trial)));
    if (hadFocus && trial === shown) button.focus();
  }
}

function addSection(body, title, content) {
  const section = add(body, "details");
  section.open = OPEN_AT_FIRST.includes(title);
  add(section, "summary", title);
  if (Array.isArray(content)) {
    const list = add(section, "ol", "", "steps");
    for (const step of content) addStep(list, step);
  } else if (title === "Patch") {
    const block = add(section, "pre");
    for (const line of content.split(/(?<=\n)/)) {
      add(block, "span", line, PATCH_LINES.find(([, start]) => start.test(line))?.[0]);
    }
  } else {
    add(section, "pre", content, EXPLAINING.includes(title) ? "brief" : "");
  }
}

function addStep(list, [number, source, tokens, reasoning, message, calls]) {
  if (number === null) return add(list, "li", message, "quiet");
  const step = add(list, "li");
  const heading = add(step, "p", "", "quiet");
  add(heading, "b", `${number}. ${source}`);
  if (tokens) add(heading, "span", `tokens: ${tokens}`);
  if (reasoning) addFolded(step, "Reasoning", reasoning, [reasoning]);
  if (message && source === "agent") add(step, "p", message, "message");
  else if (message) addFolded(step, "Message", message, [message]);
  for (const [tool, input, result, failed] of calls) {
    addFolded(step, failed ? `✗ ${tool} failed` : tool, input || result, [input, result]);
  }
}

// Add one line, with a title and the start of `preview`, that opens to show `blocks`.
function addFolded(step, title, preview, blocks) {
  const folded = add(step, "details");
  const line = add(folded, "summary");
  add(line, "b", title);
  add(line, "code", preview.slice(0, 200));
  for (const block of blocks) if (block) add(folded, "pre", block);
}
