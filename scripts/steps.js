import { spawn } from "node:child_process";
import { constants } from "node:os";
import { delimiter, resolve } from "node:path";

/** @typedef {{ title?: string, command: string[] }} Step */

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Runs the steps in order, until one fails or a stop signal comes. Gives the exit code.
 * @type {(steps: Step[]) => Promise<number>}
 */
export async function runSteps(steps) {
  const env = { ...process.env, PATH: `${resolve("node_modules/.bin")}${delimiter}${process.env.PATH}` };
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let child;
  let stopped = false;
  /** @type {(signal: NodeJS.Signals) => void} */
  const stop = (signal) => {
    if (!stopped) child?.kill(signal);
    stopped = true;
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  // An npm that is killed outright passes no signal on.
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && stop("SIGTERM"), 500).unref();

  for (const { title, command } of steps) {
    // Never 0: the steps that were left out did not pass.
    if (stopped) return 130;
    if (title) console.error(`\n▸ ${title}`);
    const [program = "", ...args] = command;
    child = spawn(program, args, { env, stdio: "inherit" });
    const code = await exitCode(child, program);
    if (code !== 0) return code;
  }
  return 0;
}

/** @type {(child: import("node:child_process").ChildProcess, program: string) => Promise<number>} */
function exitCode(child, program) {
  return new Promise((done) => {
    child.once("exit", (code, signal) => done(signal ? 128 + constants.signals[signal] : (code ?? 1)));
    child.once("error", (error) => {
      console.error(`Could not run ${program} (${error.message}). Remove node_modules and try again.`);
      done(1);
    });
  });
}
