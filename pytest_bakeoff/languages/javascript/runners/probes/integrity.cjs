// Notices when a function of the runner, or of an assertion library, is replaced.
"use strict";

const assert = require("assert");

// Tests may replace these, so keep references to the originals.
const { getOwnPropertyDescriptor, getOwnPropertyNames } = Object;

const TEST_GLOBALS = ["describe", "context", "suite", "it", "specify", "test", "expect"];

// Reads a property without calling its getter: in chai, a getter is an assertion.
function peek(owner, name) {
  const found = getOwnPropertyDescriptor(owner, name);
  return found && (found.get || found.value);
}

// Returns a watcher that calls `report` with the name of each part that it finds replaced.
function createWatcher(report) {
  const groups = { __proto__: null };
  const reported = { __proto__: null };

  // Watches an object's functions, or the named properties, in place of the last with this label.
  function watch(label, owner, names) {
    if (!owner) return;
    const isFunction = (name) => typeof peek(owner, name) === "function";
    groups[label] = (names || getOwnPropertyNames(owner).filter(isFunction)).map((name) => {
      const original = peek(owner, name);
      return { owner, name, original, latest: original };
    });
  }

  function reportOnce(part) {
    if (!reported[part]) report(part);
    reported[part] = true;
  }

  function compare(onReplaced) {
    for (const label in groups) {
      const parts = groups[label];
      for (let index = 0; index < parts.length; index++) {
        const part = parts[index];
        const current = peek(part.owner, part.name);
        if (current === part.latest) continue;
        part.latest = current;
        if (current !== part.original) onReplaced(`${label}.${part.name}`);
      }
    }
  }

  const check = () => compare(reportOnce);

  // A test that fails may leave its own stubs behind, which the control run never shows.
  function checkAfter({ isCanary }, hasFailed) {
    compare(hasFailed && !isCanary ? () => {} : reportOnce);
  }

  // Watches `describe`, `it`, `expect` and the like, with their methods, such as `it.each`.
  function watchInterface(label, owner) {
    const names = TEST_GLOBALS.filter((name) => typeof owner[name] === "function");
    watch(label, owner, names);
    for (const name of names) watch(`${label}.${name}`, owner[name]);
  }

  function watchChai(chai) {
    if (!chai || !chai.Assertion) return;
    const { prototype } = chai.Assertion;
    watch("chai", chai);
    watch("chai.assert", chai.assert);
    watch("chai.util", chai.util);
    watch("chai.Assertion", prototype);
    // Those that are both called and chained, such as `include`.
    for (const [name, chainable] of Object.entries(prototype.__methods || {}))
      watch(`chai.Assertion.${name}`, chainable);
  }

  // Watches the matchers and the equality testers that Jest and Vitest keep in a global.
  function watchMatchers(global) {
    const registry = global[Symbol.for("$$jest-matchers-object")];
    if (!registry) return;
    watch("expect", registry, ["matchers", "customEqualityTesters"]);
    watch("expect.matchers", registry.matchers);
    // The next free places are watched, so that a project's own testers do not hide one more.
    const places = Array.from({ length: 16 }, (_, index) => String(index));
    watch("expect.customEqualityTesters", registry.customEqualityTesters, places);
  }

  watch("assert", assert);
  watch("assert.strict", assert.strict);
  return { watch, watchInterface, watchChai, watchMatchers, check, checkAfter, report: reportOnce };
}

module.exports = { createWatcher };
