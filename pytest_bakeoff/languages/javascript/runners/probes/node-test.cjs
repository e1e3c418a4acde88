// Runs node:test with a process for each file, and reports its results. `node --test` is not used,
// because it trusts what those processes print.
"use strict";

const { registerReporter } = require("./session.cjs");

const REPORTER =
  "--test-reporter=data:text/javascript,export default process[Symbol.for('bakeoff.reporter')]";

function launch(session, params, start) {
  session.emit("started");
  for (const file of params.paths) {
    session.enter(file);
    start([REPORTER, file]);
  }
  session.complete();
}

function attach(session) {
  const file = process.argv[1];
  const assert = require("assert");
  const check = session.watch({
    assert,
    "assert.strict": assert.strict,
    test: require("node:test"),
  });
  const titles = [];
  let reporting = false;
  let crash;
  process.execArgv = process.execArgv.filter((flag) => flag !== REPORTER);

  function record(passed, { name, nesting, skip, todo, details }) {
    const path = [...titles.slice(0, nesting), name];
    const { cause, failureType } = details.error || {};
    const error = cause === undefined ? details.error : cause;
    if (details.type === "suite") {
      // The rest of its tests were never declared, or were cancelled.
      if (["testCodeFailure", "hookFailed"].includes(failureType)) session.unloadable(file, error);
    } else if (skip !== undefined) {
      session.result(file, path, "skipped");
    } else if (todo !== undefined) {
      session.result(file, path, passed ? "xpassed" : "xfailed");
    } else if (passed) {
      session.result(file, path, "passed");
    } else {
      const inSetUp = ["hookFailed", "cancelledByParent"].includes(failureType);
      session.result(file, path, inSetUp ? "error" : "failed", error);
    }
  }

  registerReporter(async function* (events) {
    session.countReporter();
    reporting = true;
    for await (const { type, data } of events) {
      if (type === "test:start") titles[data.nesting] = data.name;
      if (type === "test:pass" || type === "test:fail") {
        record(type === "test:pass", data);
        session.progress();
      }
    }
    check();
    session.leave(file);
  });

  process.on("uncaughtExceptionMonitor", (error) => {
    if (!titles.length && !crash) session.unloadable(file, (crash = error));
  });
  // A script without tests.
  process.on("beforeExit", () => reporting || session.leave(file));
}

module.exports = { launch, attach };
