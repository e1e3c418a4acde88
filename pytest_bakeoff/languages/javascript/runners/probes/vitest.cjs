// Runs Vitest, and reports its results. They are read from the tree of tasks in its state, because
// its reporter interface differs between versions.
"use strict";

const { existsSync, writeFileSync } = require("fs");
const { join, relative } = require("path");
const { pathToFileURL } = require("url");
const { registerReporter, packageFolder, programOf } = require("./session.cjs");

const WORKERS = ["MIN_THREADS", "MAX_THREADS", "MIN_FORKS", "MAX_FORKS", "MAX_WORKERS"];

function launch(session, params, start) {
  process.env.CI = "true"; // Or else a missing snapshot is written, and passes.
  for (const name of WORKERS) process.env[`VITEST_${name}`] = "1";
  start([
    programOf("vitest"),
    "run",
    ...(params.files ? params.paths.map((path) => relative(".", path)) : params.patterns),
    ...params.options,
    `--reporter=${join(__dirname, "reporter.mjs")}`,
    "--no-coverage",
    "--allowOnly",
    "--passWithNoTests",
  ]);
}

function errorOf({ result = {} }) {
  return (result.errors || [])[0] || result.error;
}

function hasRunningTest({ tasks }) {
  return tasks.some((task) => (task.tasks ? hasRunningTest(task) : task.result?.state === "run"));
}

// Returns the path of the runner for Vitest's workers, unless this version has none to extend.
function prepareWorkerRunner(params) {
  const base = join(packageFolder("vitest"), "dist/runners.js");
  if (!existsSync(base)) return undefined;
  const shared = { ...params, report: undefined, base_runner: pathToFileURL(base).href };
  writeFileSync(join(__dirname, "vitest-worker.json"), JSON.stringify(shared));
  return join(__dirname, "vitest-worker.mjs");
}

function attach(session, params) {
  const workerRunner = prepareWorkerRunner(params);
  const reported = new Set();
  const entered = new Set();
  let vitest;

  function overrideConfig(config) {
    Object.assign(config, { bail: 0, retry: 0 });
    if (!config.runner && !config.browser?.enabled) config.runner = workerRunner;
    if (config.typecheck) config.typecheck.enabled = false;
    const excluded = params.except_files.map((path) =>
      relative(config.root, join(params.checkout, path)),
    );
    config.exclude = [
      ...config.exclude,
      ...excluded.map((path) => path.replace(/[^\w/.-]/g, "\\$&")),
    ];
  }

  // `setUpError` is that of a suite around these tasks.
  function report(file, tasks, titles, setUpError) {
    for (const task of tasks) {
      const path = [...titles, task.name];
      const { state } = task.result || {};
      if (task.tasks) {
        if (errorOf(task) && !task.tasks.length) session.unloadable(file, errorOf(task));
        report(file, task.tasks, path, errorOf(task) || setUpError);
      } else if (state === "pass") session.result(file, path, task.fails ? "xfailed" : "passed");
      else if (state === "fail") session.result(file, path, "failed", errorOf(task));
      else session.result(file, path, setUpError ? "error" : "skipped", setUpError);
    }
  }

  function reportFinishedFiles() {
    session.progress();
    for (const file of vitest.state.getFiles()) {
      const { state } = file.result || {};
      if (reported.has(file.id) || !state) continue;
      if (!entered.has(file.id)) session.enter(file.filepath);
      entered.add(file.id);
      if (["pass", "fail", "skip", "todo"].includes(state) && !hasRunningTest(file)) {
        reported.add(file.id);
        if (errorOf(file) && !file.tasks.length) session.unloadable(file.filepath, errorOf(file));
        report(file.filepath, file.tasks, [], errorOf(file));
        session.leave(file.filepath);
      }
    }
  }

  function finish() {
    reportFinishedFiles();
    for (const error of vitest.state.getUnhandledErrors()) console.error(error.stack || error);
    session.complete();
  }

  registerReporter(
    class {
      onInit(context) {
        vitest = context;
        for (const project of [vitest, ...(vitest.projects || [])]) {
          overrideConfig(project.config);
          // For a DOM environment, Vite serves only the files that it is allowed to.
          (project.vite || project.server)?.config.server.fs.allow.push(__dirname);
        }
        session.emit("started");
      }

      onUserConsoleLog({ bakeoff: { running, stopped, altered } = {} }) {
        if (running) session.running(running);
        if (stopped) session.stopped(stopped);
        if (altered) session.watcher.report(altered);
      }

      onTaskUpdate() {
        reportFinishedFiles();
      }

      onFinished() {
        finish();
      }

      onTestRunEnd() {
        finish();
      }
    },
  );
}

module.exports = { launch, attach };
