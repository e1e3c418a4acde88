// Runs node:test with a process for each file, and reports its results. `node --test` is not used,
// because it trusts what those processes print.
"use strict";

const { createHook } = require("async_hooks");
const { registerReporter, watchModules } = require("./session.cjs");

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

// Calls back with the prototype of node's own Test class, which no module exports. Reporters hear
// of a test too late to name one that blocks the process, and cannot leave one out.
function onTestPrototype(callback) {
  const hook = createHook({
    init(id, type, trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      callback(Object.getPrototypeOf(resource));
    },
  });
  hook.enable();
}

function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), test.name] : [];
}

// Leaves out the tests that were not selected, and follows the others as they start and stop.
function followTests(session, file, prototype) {
  const { watcher } = session;
  const { run, postRun, createSubtest } = prototype;
  const { exit } = process;
  const unfinished = new Map();
  const enclosing = ({ parent }) => parent && (unfinished.has(parent) ? parent : enclosing(parent));

  prototype.createSubtest = function (...args) {
    watcher.check();
    return createSubtest.apply(this, args);
  };

  prototype.run = function (...args) {
    // Hooks, and the root of all tests, come here too.
    if (Object.getPrototypeOf(this) === prototype && this.parent) {
      const test = session.identify(file, titlesOf(this));
      const outer = enclosing(this);
      watcher.check();
      if (test.shouldRun) {
        // Only the innermost test is named, so that a restart still reaches the other subtests.
        if (outer) session.stopped(unfinished.get(outer));
        unfinished.set(this, test);
        session.running(test);
      } else {
        Object.assign(this, { fn() {}, skipped: true });
        if (outer && test.isExcluded) outer.fail(new Error("one of its subtests did not finish"));
      }
    }
    return run.apply(this, args);
  };

  prototype.postRun = function (...args) {
    const test = unfinished.get(this);
    if (unfinished.delete(this)) {
      watcher.checkAfter(test, !this.passed);
      session.stopped(test);
      const outer = enclosing(this);
      if (outer && ![...unfinished.keys()].some((other) => enclosing(other) === outer))
        session.running(unfinished.get(outer));
    }
    return postRun.apply(this, args);
  };

  // A test waits for what can never happen. Node would cancel all the later ones with it.
  process.on("beforeExit", () => unfinished.size && exit.call(process, 1));
  watcher.watch("Test", prototype);
}

function attach(session) {
  const file = process.argv[1];
  const { watcher } = session;
  watcher.watch("test", require("node:test"));
  watcher.watchInterface("node:test", require("node:test"));
  watchModules(watcher);
  onTestPrototype((prototype) => followTests(session, file, prototype));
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
    watcher.check();
    session.leave(file);
  });

  process.on("uncaughtExceptionMonitor", (error) => {
    if (!titles.length && !crash) session.unloadable(file, (crash = error));
  });
  // A script without tests.
  process.on("beforeExit", () => reporting || session.leave(file));
}

module.exports = { launch, attach };
