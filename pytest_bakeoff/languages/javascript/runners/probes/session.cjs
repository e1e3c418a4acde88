// What every probe needs: the signed report, and the names of files and tests.
// The key lives only in the closure of `open`, which is called before any project code is loaded.
"use strict";

// Tests replace these at will, so hold on to the real ones.
const { createHmac, Hmac } = require("crypto");
const { closeSync, openSync, writeSync } = require("fs");
const { relative, resolve } = require("path");
const { update, digest } = Hmac.prototype;
const { apply } = Reflect;
const { stringify } = JSON;

function open(orders) {
  const key = new TextEncoder().encode(orders.key);
  const { report, checkout, canaries, sources, files, except_files: leftOut } = orders;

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
      // A full pipe is progress too.
    }
  }

  function portable(text) {
    return Buffer.from(String(text)).toString().split(checkout).join("<checkout>");
  }

  // A compiled test goes by the name of its source.
  function nameOf(file) {
    const path = relative(checkout, resolve(checkout, file));
    return sources[path] || path;
  }

  function wanted(file) {
    return (!files || files.includes(nameOf(file))) && !leftOut.includes(nameOf(file));
  }

  // Every failure comes through here, as anything with the name, message and stack of an error.
  function logged(subject, error) {
    const { name, message = error, stack = "" } = Object(error);
    const lines = String(message)
      .replace(/\x1b\[[\d;]*m/g, "")
      .split("\n");
    const summary = (name ? `${name}: ` : "") + lines.filter(Boolean).slice(0, 4).join("\n");
    const details = String(stack).includes(lines[0]) ? stack : `${summary}\n${stack}`;
    print(`\nFAILED ${subject}\n${String(details).slice(0, 4000)}\n`);
    return portable(summary.slice(0, 2000));
  }

  // The checkout's files and lines in an error's stack, innermost last.
  function framesOf(error) {
    // Mocha makes the paths relative.
    const frame = /^\s+at (?:.*?\(|async )?(?:file:\/\/)?([^:<\n]+):(\d+):\d+\)?$/gm;
    return [...String(Object(error).stack).matchAll(frame)]
      .map(([, path, line]) => [nameOf(resolve(orders.folder, path)), Number(line)])
      .filter(([path]) => !/^\.\.\/|node_modules\//.test(path))
      .reverse();
  }

  // `titles` are those of the test's suites, then its own.
  function result(file, titles, status, error) {
    const title = titles[titles.length - 1];
    if (canaries.titles.includes(title)) {
      if (status !== "skipped") emit("result", { test: `${canaries.file}::${title}`, status });
    } else if (wanted(file)) {
      const test = `${nameOf(file)}::${portable(titles.join(" > "))}`;
      if (error) emit("raised", { test, frames: framesOf(error) });
      emit("result", { test, status, message: error ? logged(test, error) : null });
    }
  }

  function unloadable(file, error) {
    if (wanted(file))
      emit("unloadable", { file: nameOf(file), message: logged(nameOf(file), error) });
  }

  // Returns a function that reports which functions of these objects have been replaced since.
  function watch(owners) {
    const parts = [];
    for (const [prefix, owner] of Object.entries(owners)) {
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
        if (typeof value === "function") parts.push({ owner, name, value, prefix });
      }
    }
    return () => {
      for (const { owner, name, value, prefix } of parts) {
        if (owner[name] !== value) emit("altered", { part: `${prefix}.${name}` });
      }
    };
  }

  // A runner builds its reporter once. Whoever asks for a second wants to speak in its place.
  let reporters = 0;
  function claimReporter() {
    if (++reporters > 1) emit("altered", { part: "the reporter" });
  }

  return {
    emit,
    nameOf,
    wanted,
    result,
    unloadable,
    watch,
    claimReporter,
    progress: () => print("."),
    enter: (file) => wanted(file) && emit("entered", { file: nameOf(file) }),
    leave: (file) => emit("left", { file: nameOf(file) }),
    complete: () => emit("completed", { altered: {} }),
  };
}

// A package's folder, found as node would find it from here, whatever it exports.
function packageFolder(name) {
  const { existsSync, realpathSync } = require("fs");
  const places = require("module").createRequire(resolve("index.js")).resolve.paths(name);
  const found = places.map((place) => resolve(place, name)).find(existsSync);
  if (!found) throw new Error(`${name} is not among the project's dependencies`);
  return realpathSync(found);
}

function programOf(name) {
  const folder = packageFolder(name);
  const { bin } = require(resolve(folder, "package.json"));
  return resolve(folder, bin[name] || bin);
}

// Runners load a reporter by the name of a module, which finds it here.
function offerReporter(reporter) {
  Object.defineProperty(process, Symbol.for("bakeoff.reporter"), { value: reporter });
}

module.exports = { open, packageFolder, programOf, offerReporter };
