import { type Assignment, LEASE_MS, type Lease, type Outcome, type Tasks, type Ticket } from "@driftless/control";
import { isDriftlessError } from "@driftless/spec";
import type { Warn } from "./output.ts";
import { Recorder } from "./recorder.ts";
import { repeat } from "./repeat.ts";
import { TaskProcess } from "./task-process.ts";

const RENEW_MS = LEASE_MS / 5;
const REPORT_MS = 1000;

export interface WorkerContext {
  name: string;
  tasks: Tasks;
  shutdown: AbortSignal;
  warn: Warn;
}

/**
 * Leases the ticket's task, sees it through, and gives it back. If any step fails the lease simply lapses, and
 * the control loop queues the task again; the engine then finds in the target how far it had got.
 */
export async function runTask(worker: WorkerContext, ticket: Ticket): Promise<void> {
  if (worker.shutdown.aborted) return;
  const lease = await worker.tasks.claim(ticket, worker.name);
  if (lease) await worker.tasks.release(lease, await attempt(worker, lease));
}

async function attempt(worker: WorkerContext, lease: Lease): Promise<Outcome> {
  let assignment: Assignment;
  try {
    assignment = await worker.tasks.assignment(lease);
  } catch (error) {
    if (!isDriftlessError(error)) throw error;
    return { kind: "unstartable", problem: error.problem };
  }
  return worker.shutdown.aborted ? { kind: "stopped" } : supervise(worker, lease, assignment);
}

async function supervise(
  { tasks, shutdown, warn }: WorkerContext,
  lease: Lease,
  assignment: Assignment,
): Promise<Outcome> {
  const recorder = new Recorder(tasks, lease, warn);
  const child = new TaskProcess(assignment, recorder);
  const ended = new AbortController();
  shutdown.addEventListener("abort", () => child.stop(), { signal: ended.signal });
  void repeat(REPORT_MS, ended.signal, warn, () => recorder.flush());
  void repeat(RENEW_MS, ended.signal, warn, async () => {
    const wanted = await tasks.renew(lease);
    if (wanted === "lost") return child.kill();
    child.renewed();
    if (wanted !== "go-on") child.stop(wanted === "cancel");
  });
  const outcome = await child.outcome;
  await recorder.flush();
  ended.abort();
  return outcome;
}
