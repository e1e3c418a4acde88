// Jest, in one process.
"use strict";

const { join } = require("path");
const { offerReporter, programOf } = require("./session.cjs");

const NEUTRAL = ["--ci", "--runInBand", "--forceExit", "--bail=0", "--passWithNoTests"];
const SWITCHED_OFF = ["coverage", "watch", "watchAll", "watchman", "colors"];

function launch(session, orders, start) {
  const escaped = (text) => text.replace(/[^\w/-]/g, "\\$&");
  const leftOut = `(${escaped(orders.checkout)}/)?(${orders.except_files.map(escaped).join("|")})`;
  const selection = orders.files
    ? ["--runTestsByPath", ...orders.paths]
    : [`^(?!${leftOut}$).*(${orders.patterns.join("|")})`];
  start([
    programOf("jest"),
    ...orders.options,
    `--reporters=${join(__dirname, "reporter.cjs")}`,
    ...SWITCHED_OFF.map((name) => `--${name}=false`),
    ...NEUTRAL,
    ...selection,
  ]);
}

// Jest hands failures over as text.
function errorOf(text) {
  return { message: text.split(/\n\s+at /)[0], stack: text };
}

function attach(session) {
  class Reporter {
    constructor() {
      session.claimReporter();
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
  offerReporter(Reporter);
}

module.exports = { launch, attach };
