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

function attach(session) {
  class Reporter {
    constructor() {
      session.countReporter();
    }

    onRunStart() {
      process.argv.length = 2; // Tests of a command line would parse the harness's flags.
      session.emit("started");
    }

    onTestStart({ path }) {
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
