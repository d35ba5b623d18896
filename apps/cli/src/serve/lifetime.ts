import { keepRunning, type Running } from "./keep-running.ts";
import { report } from "./terminal.ts";

export interface Lifetime {
  /** Runs `cleanup` at the end, before all that were deferred earlier. */
  defer(cleanup: () => Promise<unknown>): void;
  /** Starts a process, starts it again whenever it dies, and stops it at the end. `start` is given its predecessor. */
  own<T extends Running>(label: string, start: (previous?: T) => Promise<T>): Promise<T>;
}

/** SIGHUP is the terminal closing. */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `start`, waits for a stop signal, and then stops all that it started. So does a failure, which is passed on. */
export async function runUntilStopped(start: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  const cleanups: (() => Promise<unknown>)[] = [];
  let started = false;
  try {
    await new Promise<void>((stop, fail) => {
      // The listeners stay: under npm one Ctrl-C arrives several times, and must not cut the cleanup short.
      for (const signal of STOP_SIGNALS) process.on(signal, () => stop());
      const lifetime: Lifetime = {
        defer: (cleanup) => cleanups.push(cleanup),
        async own(label, startProcess) {
          const first = await startProcess();
          cleanups.push(keepRunning(label, first, startProcess, fail));
          return first;
        },
      };
      start(lifetime).then(() => {
        started = true;
      }, fail);
    });
    report("Stopping");
  } finally {
    for (let cleanup = cleanups.pop(); cleanup; cleanup = cleanups.pop()) await cleanup();
  }
  // A step of the start, such as an installation, is still under way. Its watchdog ends it.
  if (!started) process.exit(0);
}
