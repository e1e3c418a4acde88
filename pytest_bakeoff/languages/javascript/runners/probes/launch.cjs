// Runs a project's tests, and reports each on a signed line.
//
//     node launch.cjs PARAMS_FILE
//
// A probe exports `launch`, which starts the runner's processes from here, and `attach`, which is
// called in each of them before anything else.
"use strict";

const { spawnSync } = require("child_process");
const { readdirSync, readFileSync, unlinkSync } = require("fs");
const { join } = require("path");

const input = readFileSync(process.argv[2]);
unlinkSync(process.argv[2]);
const params = JSON.parse(input);
const session = require("./session.cjs").open(params);
delete params.key;

const probes = readdirSync(__dirname).filter((name) => name.endsWith(".cjs"));
const readProbes = () => probes.map((name) => readFileSync(join(__dirname, name))).join();
const original = readProbes();

function start(args) {
  if (readProbes() !== original) {
    session.emit("altered", { part: "the probe" });
    process.exit(1);
  }
  // NODE_OPTIONS is the one place that goes before the project's own --require and --import.
  const preload = `--require ${JSON.stringify(join(__dirname, "preload.cjs"))}`;
  const options = process.env.NODE_OPTIONS || "";
  const env = {
    ...process.env,
    NODE_OPTIONS: `${preload} ${options}`,
    BAKEOFF_NODE_OPTIONS: options,
  };
  const stdio = ["pipe", "inherit", "inherit"];
  const child = spawnSync(process.execPath, [...params.node_flags, ...args], { env, input, stdio });
  process.exitCode = child.status === null ? 1 : child.status;
}

try {
  process.chdir(params.folder);
  Object.assign(process.env, params.variables);
  require(`./${params.probe}`).launch(session, params, start);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
