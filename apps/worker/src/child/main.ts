// The process in which one task runs. It imports only types from the control package, to stay small.
import { connectors } from "@driftless/connectors";
import type { Assignment } from "@driftless/control";
import { runBatch, runStream, verify } from "@driftless/engine";
import type { RunEvent } from "@driftless/spec";
import { EXIT_LEASE_LAPSED, type ToChild } from "../messages.ts";
import { ParentStores, tellParent } from "./parent-link.ts";

const stopping = new AbortController();
const stores = new ParentStores();
let lapse: NodeJS.Timeout | undefined;
let renewals = 0;
let cancelled = false;

/** Without renewals the parent is frozen or cut off, and the task is about to be given to another worker. */
function endWithLease(leaseMs: number): void {
  lapse = setTimeout(() => {
    // If it was this process that stalled, renewals are waiting in the pipe: timers run before it is read.
    const heard = renewals;
    setImmediate(() => renewals === heard && process.exit(EXIT_LEASE_LAPSED));
  }, leaseMs);
}

async function run({ runId, continuing, requests, verification, verifiedAt, ...ends }: Assignment): Promise<void> {
  let sent = Promise.resolve();
  const resolved = { ...ends, connectors };
  const host = {
    continuing,
    requests,
    verifiedAt,
    dirty: stores.dirty,
    comparisons: stores.comparisons,
    handsOver: () => !cancelled,
    signal: stopping.signal,
    emit(event: RunEvent): void {
      sent = tellParent({ type: "event", event });
    },
  };
  if (verification) await verify(resolved, { ...host, ...verification });
  // A stream keeps its dirty rows under an id of its own, so that a new run can clear what the last left uncommitted.
  else if (ends.job.kind === "cdc") await runStream(resolved, host);
  else await runBatch(resolved, { ...host, runId });
  await sent;
  process.exit(0);
}

process.title = "driftless-task";
process.on("disconnect", () => process.exit(1));
// Ctrl-C and some supervisors signal the whole process group. The parent then hands the run back.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopping.abort());
process.on("message", (message: ToChild) => {
  switch (message.type) {
    case "start":
      endWithLease(message.leaseMs);
      return void run(message.assignment);
    case "renewed":
      renewals++;
      lapse?.refresh();
      return void tellParent({ type: "alive" });
    case "stop":
      cancelled = message.cancelled;
      return stopping.abort();
    case "store-done":
      return stores.answered(message.call, message);
  }
});
void tellParent({ type: "ready" });
