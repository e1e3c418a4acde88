// Runs mocha, and reports its results. All spec files are loaded, since any of them may define
// root hooks or set globals. The tests that were not selected are then removed.
"use strict";

const { existsSync } = require("fs");
const { join, resolve } = require("path");
const { packageFolder } = require("./session.cjs");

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

function attach(session, params) {
  const exported = require(packageFolder("mocha"));
  const Mocha = exported.default || exported;
  const { exit } = process;
  const defer = setImmediate;
  const assert = require("assert");
  let check;

  function Reporter(runner) {
    session.countReporter();
    const record = (test, status, error) => {
      session.result(fileOf(test), titlesOf(test), status, error);
      session.progress();
    };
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
      check();
      session.complete();
      defer(() => exit.call(process, 0));
    });
  }

  function prune(suite) {
    suite.retries(-1);
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => session.isSelected(fileOf(test)));
    for (const test of suite.tests) test.retries(-1);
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
    for (const file of files) {
      mocha.files = [file];
      session.enter(file);
      yield file;
      session.leave(file);
      session.progress();
    }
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
  const classes = Object.entries({ Mocha, Runner, Runnable, Suite, Test, Hook });
  const prototypes = Object.fromEntries(classes.map(([name, each]) => [name, each.prototype]));
  check = session.watch({ assert, "assert.strict": assert.strict, ...prototypes });
}

module.exports = { launch, attach };
