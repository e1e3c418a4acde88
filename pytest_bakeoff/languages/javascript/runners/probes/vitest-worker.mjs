// The test runner in Vitest's workers. It leaves tests out, and tells the main process when each
// one starts and stops and what was replaced. It has no key: the main process signs.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const params = require("./vitest-worker.json");
const { identify, isSelected } = require("./selection.cjs").createSelection(params);
const { createWatcher } = require("./integrity.cjs");
const { VitestTestRunner } = await import(params.base_runner);

const tests = new WeakMap();
const running = new Set();
let rpc, watcher;

// Every version of Vitest hands a log entry to its reporters unchanged.
function send(message) {
  rpc.onUserConsoleLog({ type: "stdout", content: "", time: 0, size: 0, bakeoff: message });
}

function startWatching() {
  const vitest = globalThis.__vitest_index__;
  watcher = createWatcher((part) => send({ altered: part }));
  watcher.watch("VitestTestRunner", VitestTestRunner.prototype);
  watcher.watchInterface("vitest", vitest);
  watcher.watchInterface("global", globalThis);
  watcher.watchChai(vitest.chai);
  watcher.watchMatchers(globalThis);
}

function identifyTests(file, { tasks }, titles) {
  for (const task of tasks) {
    if (task.tasks) identifyTests(file, task, [...titles, task.name]);
    else tests.set(task, identify(file, [...titles, task.name]));
  }
}

// No hook follows a test that skips itself, so each hook looks for all that have stopped.
function reportStopped() {
  for (const task of running) {
    if (!task.result || task.result.state === "run") continue;
    running.delete(task);
    watcher.checkAfter(tests.get(task), task.result.state === "fail");
    send({ stopped: tests.get(task) });
  }
}

export default class extends VitestTestRunner {
  async importFile(file, source) {
    rpc = globalThis.__vitest_worker__.rpc;
    if (!watcher) startWatching();
    // Vitest takes a path as a filter, which an agent's scratch copy of the file matches too.
    if (source === "collect" && !isSelected(file)) return;
    await super.importFile(file, source);
    watcher.check();
  }

  async onBeforeRunSuite(suite) {
    if (suite.filepath) identifyTests(suite.filepath, suite, []);
    await super.onBeforeRunSuite?.(suite);
  }

  async onBeforeRunTask(task) {
    reportStopped();
    const test = tests.get(task);
    if (test && !test.shouldRun) task.mode = "skip";
    await super.onBeforeRunTask?.(task);
    if (!test || task.mode !== "run") return;
    watcher.check();
    running.add(task);
    send({ running: test });
    // Any reply shows that the message has left, before the test can block this process.
    await rpc.getCountOfFailedTests();
  }

  // This comes between a test that has passed and its `afterEach` hooks.
  async onAfterTryTask(task, options) {
    await super.onAfterTryTask?.(task, options);
    watcher.check();
  }

  async onAfterRunTask(task) {
    reportStopped();
    await super.onAfterRunTask?.(task);
  }

  async onAfterRunSuite(suite) {
    reportStopped();
    await super.onAfterRunSuite?.(suite);
  }
}
