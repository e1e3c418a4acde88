// Runs Jest in one process, and reports its results.
"use strict";

const { join } = require("path");
const { registerReporter, programOf } = require("./session.cjs");

const FIXED_FLAGS = ["--ci", "--runInBand", "--forceExit", "--bail=0", "--passWithNoTests"];
const DISABLED_OPTIONS = ["coverage", "watch", "watchAll", "watchman", "colors"];

function launch(session, params, start) {
  const escaped = (text) => text.replace(/[^\w/-]/g, "\\$&");
  const excluded = `(${escaped(params.checkout)}/)?(${params.except_files.map(escaped).join("|")})`;
  const selection = params.files
    ? ["--runTestsByPath", ...params.paths]
    : [`^(?!${excluded}$).*(${params.patterns.join("|")})`];
  start([
    programOf("jest"),
    ...params.options,
    `--reporters=${join(__dirname, "reporter.cjs")}`,
    ...DISABLED_OPTIONS.map((name) => `--${name}=false`),
    ...FIXED_FLAGS,
    ...selection,
  ]);
}

// Jest reports failures as text.
function errorOf(text) {
  return { message: text.split(/\n\s+at /)[0], stack: text };
}

function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), test.name] : [];
}

// Returns a handler of one file's jest-circus events, which leaves tests out and follows the rest.
function createEventHandler(session, global, file) {
  const { watcher } = session;
  const declared = new Map();

  function prepare(block) {
    for (const child of block.children || []) {
      if (child.children) prepare(child);
      else {
        const test = session.identify(file, titlesOf(child));
        declared.set(child, { ...test, fn: child.fn });
        if (!test.shouldRun) child.mode = "skip";
      }
    }
  }

  return ({ name, test, runtimeGlobals }, state) => {
    const known = declared.get(test);
    if (name === "setup") {
      watcher.watchInterface("global", global);
      if (runtimeGlobals) watcher.watchInterface("@jest/globals", runtimeGlobals);
      watcher.watchMatchers(global);
    } else if (name === "run_start") {
      prepare(state.rootDescribeBlock);
    } else if (name === "add_test" || name === "test_fn_success") {
      watcher.check();
    } else if (!known || !known.shouldRun) {
      return;
    } else if (name === "test_start") {
      session.running(known);
    } else if (name === "test_fn_start") {
      if (test.fn !== known.fn) watcher.report("the function of a test");
      watcher.check();
    } else if (["test_done", "test_skip", "test_todo"].includes(name)) {
      watcher.checkAfter(known, test.errors.length > 0);
      session.stopped(known);
    }
  };
}

// Checks after each module that a test file loads, and watches chai from the moment it is one.
function watchModules(watcher, runtime) {
  const { requireModuleOrMock } = runtime;
  let chai;
  runtime.requireModuleOrMock = function (from, name) {
    const exported = requireModuleOrMock.call(this, from, name);
    watcher.check();
    if (name === "chai" && exported !== chai) watcher.watchChai((chai = exported));
    return exported;
  };
}

// Wraps jest-circus, which Jest calls with each file's environment before it loads the file.
function wrapCircus(session, path) {
  const exported = require(path);
  const circus = exported.default || exported;
  require.cache[require.resolve(path)].exports = (...args) => {
    const [, , environment, runtime, file] = args;
    const ours = createEventHandler(session, environment.global, file);
    const theirs = environment.handleTestEvent;
    environment.handleTestEvent = (event, state) => {
      ours(event, state);
      return theirs && theirs.call(environment, event, state);
    };
    watchModules(session.watcher, runtime);
    return circus(...args);
  };
}

function attach(session) {
  const wrapped = new Set();

  class Reporter {
    constructor() {
      session.countReporter();
    }

    onRunStart() {
      process.argv.length = 2; // Tests of a command line would parse the harness's flags.
      session.emit("started");
    }

    onTestStart({ path, context }) {
      const { testRunner } = context.config;
      if (testRunner.includes("jest-circus") && !wrapped.has(testRunner)) {
        wrapped.add(testRunner);
        wrapCircus(session, testRunner);
      }
      session.enter(path);
    }

    onTestCaseResult() {
      session.progress();
    }

    onTestResult({ path }, { testExecError, testResults, failureMessage }) {
      if (testExecError)
        session.unloadable(path, testExecError.message ? testExecError : failureMessage);
      for (const { ancestorTitles, title, status, failureMessages } of testResults) {
        const known = status === "passed" || status === "failed" ? status : "skipped";
        const error = status === "failed" && errorOf(failureMessages[0] || "");
        session.result(path, [...ancestorTitles, title], known, error);
      }
      session.leave(path);
      session.progress();
    }

    onRunComplete() {
      session.complete();
    }

    getLastError() {}
  }
  Object.freeze(Reporter.prototype);
  registerReporter(Reporter);
}

module.exports = { launch, attach };
