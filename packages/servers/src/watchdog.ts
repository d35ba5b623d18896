import { type ChildProcess, spawn } from "node:child_process";

const SCRIPT = `
read -r _ && exit
kill -s "$1" "$2"
tenths=0
while kill -0 "$2" && [ $tenths -lt 100 ]; do sleep 0.1; tenths=$((tenths + 1)); done
kill -s KILL -- "-$2"
[ -z "$3" ] || rm -rf -- "$3"
`;

/**
 * Ends `child`, which must lead its own process group, if this process dies first.
 *
 * No handler of ours runs after `kill -9`, but the kernel still closes our pipes. So a shell waits on one:
 * a line dismisses it, and the end of the pipe makes it stop the child and remove `temporaryFolder`.
 */
export function guard(child: ChildProcess, signal: NodeJS.Signals, temporaryFolder = ""): void {
  if (child.pid === undefined) return;
  const args = ["driftless-watchdog", signal.replace("SIG", ""), String(child.pid), temporaryFolder];
  const watchdog = spawn("/bin/sh", ["-c", SCRIPT, ...args], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // A watchdog that someone else has ended needs no dismissal.
  watchdog.stdin.on("error", () => {});
  child.once("exit", () => watchdog.stdin.end("\n"));
}
