// Attaches the probe before any other code runs in a runner's process. The parameters include the
// signing key, so they come through a pipe, which can be read only once.
"use strict";

if (require("worker_threads").isMainThread && "BAKEOFF_NODE_OPTIONS" in process.env) {
  process.env.NODE_OPTIONS = process.env.BAKEOFF_NODE_OPTIONS;
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  delete process.env.BAKEOFF_NODE_OPTIONS;
  // For the canary tests, which may be in an ES module. Node has it from 20.16 on.
  process.getBuiltinModule = process.getBuiltinModule || require;

  const fs = require("fs");
  const input = fs.readFileSync(0);
  // While the last thing that node looked at is a pipe, it stops resolving links in module paths.
  fs.statSync(__filename);
  const params = JSON.parse(input);
  input.fill(0);
  const session = require("./session.cjs").open(params);
  delete params.key;
  require(`./${params.probe}`).attach(session, params);
}
