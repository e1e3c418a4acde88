// Runs mocha, and reports its results. All spec files are loaded, since any of them may define
// root hooks or set globals. The tests that were not selected are then removed.
"use strict";

const { existsSync } = require("fs");
const { join, resolve } = require("path");
const { packageFolder, watchModules } = require("./session.cjs");

// Mocha's own limit fails sound tests on a busy machine.
const DEFAULT_TIMEOUT = 2000;
const LONGER_TIMEOUT = 10000;

function commandLineModule(name) {
  const paths = ["js", "cjs"].map((suffix) =>
    join(packageFolder("mocha"), `lib/cli/${name}.${suffix}`),
  );
  return paths.filter(existsSync).map(require)[0];
}

function launch(session, params, start) {
  const programs = ["bin/_mocha", "lib/cli/cli.js"].map((path) =>
    join(packageFolder("mocha"), path),
  );
  const command = [programs.find(existsSync), ...params.options];
  const nodeFlags = commandLineModule("node-flags");
  if (!nodeFlags) return start(command); // Before version 6.
  // Given flags for node, mocha's own program would start another process, without the probe.
  const options = commandLineModule("options").loadOptions([...params.options]);
  const forNode = Object.entries(options).filter(([name]) => nodeFlags.isNodeFlag(name));
  const flags = [
    ...nodeFlags.unparseNodeFlags(Object.fromEntries(forNode)),
    ...(options["node-option"] || []).map((option) => `--${option}`),
  ];
  start([...flags, ...command, "--no-parallel", "--no-watch"]);
}

function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), test.title] : [];
}

function fileOf(test) {
  return test.file || (test.parent ? fileOf(test.parent) : "");
}

// Returns the tests that are to blame if the process ends in a hook. `beforeEach` is part of a test.
function testsServedBy(hook) {
  const { parent, ctx } = hook;
  const tests = [];
  if (parent._afterEach.includes(hook) && ctx.currentTest) tests.push(ctx.currentTest);
  if (parent._beforeAll.includes(hook) && !parent.root) parent.eachTest((test) => tests.push(test));
  return tests;
}

function attach(session, params) {
  const exported = require(packageFolder("mocha"));
  const Mocha = exported.default || exported;
  const { exit } = process;
  const defer = setImmediate;
  const { watcher } = session;
  const functions = new Map();
  const identify = (test) => session.identify(fileOf(test), titlesOf(test));

  function Reporter(runner) {
    session.countReporter();
    const record = (test, status, error) => {
      watcher.checkAfter(identify(test), Boolean(error));
      session.result(fileOf(test), titlesOf(test), status, error);
      session.progress();
    };
    let served = [];
    const leaveHook = () => served.splice(0).forEach(session.stopped);
    const checkBefore = (test) => {
      watcher.check();
      if (functions.has(test) && functions.get(test) !== test.fn)
        watcher.report("the function of a test");
    };
    runner.on("test", (test) => {
      leaveHook();
      checkBefore(test);
      session.running(identify(test));
    });
    runner.on("hook", (hook) => {
      leaveHook();
      served = testsServedBy(hook).map(identify);
      served.forEach(session.running);
    });
    runner.on("hook end", ({ ctx }) => {
      leaveHook();
      // Mocha deletes the function of a test that has run.
      if (ctx.currentTest && ctx.currentTest.fn) checkBefore(ctx.currentTest);
    });
    runner.on("pass", (test) => record(test, "passed"));
    runner.on("pending", (test) => record(test, "skipped"));
    runner.on("fail", (failed, error) => {
      if (failed.type === "test") return record(failed, "failed", error);
      // A hook: mocha gives up on the rest of its suite.
      (failed.parent || runner.suite).eachTest((test) => {
        if (!test.state && !test.pending) record(test, "error", error);
      });
    });
    runner.on("end", () => {
      leaveHook();
      watcher.check();
      session.complete();
      defer(() => exit.call(process, 0));
    });
  }

  function prune(suite) {
    suite.retries(-1);
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => identify(test).shouldRun);
    for (const test of suite.tests) {
      test.retries(-1);
      functions.set(test, test.fn);
    }
    suite.suites.forEach(prune);
    suite.suites = suite.suites.filter((inner) => inner.total());
  }

  // Gives mocha its files one at a time, so that one which fails to load leaves the rest.
  function* eachFile(mocha) {
    session.emit("started");
    if (mocha.suite.timeout() === DEFAULT_TIMEOUT) mocha.suite.timeout(LONGER_TIMEOUT);
    const found = mocha.files.map((file) => resolve(file));
    const names = found.map(session.nameOf);
    const files = [
      ...found,
      ...params.paths.filter((path) => !names.includes(session.nameOf(path))),
    ];
    // Mocha defines its globals anew for each file.
    mocha.suite.on("pre-require", (context) => watcher.watchInterface("global", context));
    // All files share this process, so one that exits must fail alone.
    let isLoading = true;
    const { exit: previous } = process;
    process.exit = (code) => {
      if (isLoading) throw new Error(`process.exit(${code}) was called while the file was loaded`);
      return previous.call(process, code);
    };
    for (const file of files) {
      mocha.files = [file];
      session.enter(file);
      yield file;
      watcher.check();
      session.leave(file);
      session.progress();
    }
    isLoading = false;
    mocha.files = files;
    prune(mocha.suite);
    mocha.reporter(Reporter);
    Object.assign(mocha.options, { bail: false, forbidOnly: false, forbidPending: false });
    if (!mocha.options.invert) delete mocha.options.grep;
  }

  const { loadFiles, loadFilesAsync } = Mocha.prototype;
  Mocha.prototype.loadFiles = function (done) {
    for (const file of eachFile(this)) {
      try {
        loadFiles.call(this);
      } catch (error) {
        session.unloadable(file, error);
      }
    }
    if (done) done();
  };
  Mocha.prototype.loadFilesAsync = async function (...options) {
    for (const file of eachFile(this)) {
      await loadFilesAsync.apply(this, options).catch((error) => session.unloadable(file, error));
    }
  };
  // One .only would silence every other file.
  Mocha.Suite.prototype.hasOnly = () => false;

  const { Runner, Runnable, Suite, Test, Hook } = Mocha;
  for (const [name, each] of Object.entries({ Mocha, Runner, Runnable, Suite, Test, Hook }))
    watcher.watch(name, each.prototype);
  watcher.watchInterface("mocha", exported);
  watchModules(watcher);
}

module.exports = { launch, attach };
