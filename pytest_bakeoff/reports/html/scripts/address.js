// The page's address says which trial is open, so that it can be shared, and Back closes it.

const dialog = byId("trial");
// Whether the entry before this one in the browser's history is this page.
let canGoBack = false;

function addressOf(trial) {
  const name = encodeURIComponent(trial.name).replace(/%2F|%5B|%5D/g, decodeURIComponent);
  return `#${trial.baseline ? "baseline" : "trial"}=${name}`;
}

function findAddressed() {
  const address = new URLSearchParams(location.hash.slice(1));
  const baseline = address.has("baseline");
  const name = address.get(baseline ? "baseline" : "trial") ?? "";
  for (const data of rows.filter((row) => name.startsWith(`${taskOf(row)}[`)).map(dataOf)) {
    const trial = data.trials.find((each) => each.name === name && !!each.baseline === baseline);
    if (trial) return [trial, data];
  }
}

function followAddress() {
  const found = findAddressed();
  if (!found) return dialog.close();
  drawTrial(...found);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function leaveTrial(event) {
  event.preventDefault();
  if (canGoBack) history.back();
  else location.replace("#tasks");
  canGoBack = false;
  dialog.close();
}

addEventListener("hashchange", () => {
  canGoBack ||= !dialog.open;
  followAddress();
  canGoBack &&= dialog.open;
});
dialog.addEventListener("cancel", leaveTrial);
byId("close").addEventListener("click", leaveTrial);
followAddress();
