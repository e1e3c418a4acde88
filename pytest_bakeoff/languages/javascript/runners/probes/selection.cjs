// Names files and tests, and says which of them are to run.
"use strict";

const { relative, resolve } = require("path");

// Returns the ids that stand for a test: its file, its groups, itself without its case, and itself.
function idsCovering(id) {
  return [...[...id.matchAll(/::| > |\[/g)].map(({ index }) => id.slice(0, index)), id];
}

function createSelection({ checkout, sources, canaries, files, except_files, tests, except_tests }) {
  const wanted = tests && new Set(tests);
  const aroundWanted = new Set((tests || []).flatMap(idsCovering));
  const excluded = new Set(except_tests);

  function portable(text) {
    return Buffer.from(String(text)).toString().split(checkout).join("<checkout>");
  }

  // Returns a file's path in the checkout, or that of its source if it was compiled.
  function nameOf(file) {
    const path = relative(checkout, resolve(checkout, file));
    return sources[path] || path;
  }

  function isSelected(file) {
    return (!files || files.includes(nameOf(file))) && !except_files.includes(nameOf(file));
  }

  // Returns what a probe must know of a test. `titles` are those of its suites, then its own.
  function identify(file, titles) {
    const title = titles[titles.length - 1];
    const id = `${nameOf(file)}::${portable(titles.join(" > "))}`;
    const isCanary = [...canaries.last, ...canaries.among].includes(title);
    const isExcluded = excluded.has(id);
    const isCandidate = isSelected(file) && !isExcluded && !isCanary;
    const isReported = isCandidate && (!wanted || idsCovering(id).some((each) => wanted.has(each)));
    const shouldRun = isCanary || isReported || (isCandidate && aroundWanted.has(id));
    return { id, title, isCanary, isExcluded, isReported, shouldRun };
  }

  return { portable, nameOf, isSelected, identify };
}

module.exports = { createSelection };
