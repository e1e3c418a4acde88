// Writes the signed report for every probe.
// The key lives only in the closure of `open`, which is called before any project code is loaded.
"use strict";

// Tests may replace these, so keep references to the originals.
const { createHmac, Hmac } = require("crypto");
const { closeSync, openSync, writeSync } = require("fs");
const { resolve } = require("path");
const { inspect } = require("util");
const { update, digest } = Hmac.prototype;
const { apply } = Reflect;
const { stringify } = JSON;

const { createWatcher } = require("./integrity.cjs");
const { createSelection } = require("./selection.cjs");

function open(params) {
  const key = new TextEncoder().encode(params.key);
  const { report, canaries } = params;
  const { portable, nameOf, isSelected, identify } = createSelection(params);

  function emit(event, fields) {
    const body = stringify({ __proto__: null, event, ...fields });
    const signer = createHmac("sha256", key);
    apply(update, signer, [body]);
    const descriptor = openSync(report, "a", 0o600);
    writeSync(descriptor, `${apply(digest, signer, ["hex"])} ${body}\n`);
    closeSync(descriptor);
  }

  function print(text) {
    try {
      writeSync(1, text);
    } catch {
      // The pipe is full. The output is only for the log and the idle timeout.
    }
  }

  // Prints a failure and returns its summary. `error` has the name, message and stack of an Error.
  function logFailure(subject, error) {
    const { name, message = error, stack = "" } = Object(error);
    const lines = String(message)
      .replace(/\x1b\[[\d;]*m/g, "")
      .split("\n");
    const summary = (name ? `${name}: ` : "") + lines.filter(Boolean).slice(0, 4).join("\n");
    const details = String(stack).includes(lines[0]) ? stack : `${summary}\n${stack}`;
    print(`\nFAILED ${subject}\n${String(details).slice(0, 4000)}\n`);
    return portable(summary.slice(0, 2000));
  }

  // Returns an error's whole message. chai shortens the values in it, so they are added.
  function detailsOf(error) {
    const { name, message = error, showDiff, expected, actual } = Object(error);
    let text = (name ? `${name}: ` : "") + String(message);
    if (showDiff) text += `\nExpected: ${show(expected)}\nReceived: ${show(actual)}`;
    return portable(text.slice(0, 8000));
  }

  function show(value) {
    try {
      return (typeof value === "string" ? value : inspect(value, { depth: 6 })).slice(0, 1500);
    } catch {
      return "(it cannot be shown)"; // Showing a value may run the project's code.
    }
  }

  // Returns the checkout's files and lines in an error's stack, innermost last.
  function framesOf(error) {
    // Mocha makes the paths relative.
    const frame = /^\s+at (?:.*?\(|async )?(?:file:\/\/)?([^:<\n]+):(\d+):\d+\)?$/gm;
    return [...String(Object(error).stack).matchAll(frame)]
      .map(([, path, line]) => [nameOf(resolve(params.folder, path)), Number(line)])
      .filter(([path]) => !/^\.\.\/|node_modules\//.test(path))
      .reverse();
  }

  // Reports one test. `titles` are those of the test's suites, then its own.
  function result(file, titles, status, error) {
    const { id: test, title, isCanary, isReported } = identify(file, titles);
    if (isCanary) {
      // The failures of the last pair are counted, so those of the other are left out.
      const counts = canaries.last.includes(title) ? status !== "skipped" : status === "passed";
      if (counts) emit("result", { test: `${canaries.file}::${title}`, status });
    } else if (isReported) {
      if (error) emit("raised", { test, frames: framesOf(error) });
      const failure = error ? { message: logFailure(test, error), details: detailsOf(error) } : {};
      emit("result", { test, status, ...failure });
    }
  }

  function unloadable(file, error) {
    if (isSelected(file))
      emit("unloadable", { file: nameOf(file), message: logFailure(nameOf(file), error) });
  }

  // A runner builds its reporter once, so a second one means that results are being forged.
  let reporters = 0;
  function countReporter() {
    if (++reporters > 1) emit("altered", { part: "the reporter" });
  }

  return {
    emit,
    nameOf,
    isSelected,
    identify,
    result,
    unloadable,
    watcher: createWatcher((part) => emit("altered", { part })),
    // If the process ends between these two, the test is what ended it.
    running: ({ id, isReported }) => isReported && emit("running", { test: id }),
    stopped: ({ id, isReported }) => isReported && emit("stopped", { test: id }),
    countReporter,
    progress: () => print("."),
    enter: (file) => isSelected(file) && emit("entered", { file: nameOf(file) }),
    leave: (file) => emit("left", { file: nameOf(file) }),
    complete: () => emit("completed", { altered: {} }),
  };
}

// Returns a package's folder as node would resolve it from here, whatever the package exports.
function packageFolder(name) {
  const { existsSync, realpathSync } = require("fs");
  const places = require("module").createRequire(resolve("index.js")).resolve.paths(name);
  const found = places.map((place) => resolve(place, name)).find(existsSync);
  if (!found) throw new Error(`${name} is not among the project's dependencies`);
  return realpathSync(found);
}

// Watches the project's chai, and checks after each CommonJS module: one that is loaded early can
// hand the tests a replaced function, and put the original back before they run.
function watchModules(watcher) {
  try {
    watcher.watchChai(require(packageFolder("chai")));
  } catch {
    // The project has no chai, or it is an ES module that this version of node cannot require.
  }
  const { prototype } = require("module");
  const { load } = prototype;
  prototype.load = function (...args) {
    apply(load, this, args);
    watcher.check();
  };
}

function programOf(name) {
  const folder = packageFolder(name);
  const { bin } = require(resolve(folder, "package.json"));
  return resolve(folder, bin[name] || bin);
}

// Runners load a reporter by the name of a module, which finds it here.
function registerReporter(reporter) {
  Object.defineProperty(process, Symbol.for("bakeoff.reporter"), { value: reporter });
}

module.exports = { open, packageFolder, programOf, registerReporter, watchModules };
