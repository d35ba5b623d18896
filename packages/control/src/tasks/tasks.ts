import type { DirtyStore } from "@driftless/engine";
import { words } from "@driftless/spec";
import type { Task } from "../generated/client.ts";
import { type JobWithEndpoints, resolveEnds } from "../jobs/endpoints.ts";
import { versionOf } from "../jobs/job-resource.ts";
import { note } from "../runs/run-log.ts";
import { requireRun } from "../runs/run-resource.ts";
import type { Store } from "../store/store.ts";
import { fenced, LEASE_MS, type Lease } from "./lease.ts";
import type { TaskQueue, Ticket } from "./queue.ts";
import { fencedDirtyStore, type Report, writeReport } from "./reports.ts";
import { type Outcome, settle } from "./settle.ts";

const LEASE_SECONDS = LEASE_MS / 1000;
const OFFERS_PER_ROUND = 500;

/** All that a task's process needs. It holds secrets, so it goes down a pipe and nowhere else. */
export interface Assignment extends JobWithEndpoints {
  kind: Task["kind"];
  runId: string;
  continuing: boolean;
}

/** What workers do to tasks. Leases run on the database's clock, so workers' clocks need not agree. */
export class Tasks {
  readonly #store: Store;
  readonly #queue: TaskQueue;

  constructor(store: Store, queue: TaskQueue) {
    this.#store = store;
    this.#queue = queue;
  }

  /** Of any number of workers with the same ticket, one gets a lease. */
  claim(ticket: Ticket, worker: string): Promise<Lease | undefined> {
    return this.#store.db.$transaction(async (tx) => {
      const [lease] = await tx.$queryRaw<Lease[]>`
        UPDATE "Task" SET state = 'leased', epoch = epoch + 1, worker = ${worker},
          "leaseUntil" = clock_timestamp() + make_interval(secs => ${LEASE_SECONDS})
        WHERE id = ${ticket.id}::uuid AND epoch = ${ticket.epoch} AND state = 'ready'
        RETURNING id AS "taskId", epoch, "runId"`;
      if (!lease) return undefined;
      await tx.$executeRaw`
        UPDATE "Run" SET state = 'running', phase = 'checking', attempt = attempt + 1,
          "startedAt" = coalesce("startedAt", now()), "heartbeatAt" = now()
        WHERE id = ${lease.runId}::uuid`;
      await note(tx, lease.runId, "info", words(`Taken by worker ${worker}.`, `由 worker ${worker} 接手。`));
      return lease;
    });
  }

  async assignment({ taskId, runId }: Lease): Promise<Assignment> {
    const { db, vault } = this.#store;
    const { kind } = await db.task.findUniqueOrThrow({ where: { id: taskId } });
    const run = await requireRun(db, runId);
    const { spec, sealed } = await versionOf(db, run.jobId, run.jobVersion);
    const resolved = await resolveEnds(this.#store, JSON.parse(spec), vault.open(sealed));
    return { ...resolved, kind, runId, continuing: run.attempt > 1 };
  }

  /** Extends the lease, and says what is wanted of its holder. */
  async renew({ taskId, epoch }: Lease): Promise<"go-on" | "cancel" | "lost"> {
    const [run] = await this.#store.db.$queryRaw<{ cancelRequested: boolean }[]>`
      WITH renewed AS (
        UPDATE "Task" SET "leaseUntil" = clock_timestamp() + make_interval(secs => ${LEASE_SECONDS})
        WHERE id = ${taskId}::uuid AND epoch = ${epoch} RETURNING "runId"
      )
      UPDATE "Run" SET "heartbeatAt" = now() FROM renewed WHERE id = renewed."runId" RETURNING "cancelRequested"`;
    if (!run) return "lost";
    return run.cancelRequested ? "cancel" : "go-on";
  }

  report(lease: Lease, report: Report): Promise<void> {
    return fenced(this.#store.db, lease, (tx) => writeReport(tx, lease, report));
  }

  dirtyStore(lease: Lease): DirtyStore {
    return fencedDirtyStore(this.#store.db, lease);
  }

  /** Does nothing if the task has already changed hands. */
  async release({ taskId, epoch }: Lease, outcome: Outcome): Promise<void> {
    await this.#store.db.$transaction(async (tx) => {
      const [task] = await tx.$queryRaw<Task[]>`
        SELECT * FROM "Task" WHERE id = ${taskId}::uuid AND epoch = ${epoch} FOR UPDATE`;
      if (task) await settle(tx, task, outcome);
    });
  }

  /**
   * One round of the control loop: takes back every lapsed lease, then makes the pool's queue match the database.
   * Every worker runs it, and none is the leader.
   */
  async reconcile(pool: string): Promise<void> {
    while (await this.#takeBackOneLapsed());
    const ready = await this.#store.db.$queryRaw<(Ticket & { pool: string })[]>`
      SELECT id, epoch, pool FROM "Task"
      WHERE state = 'ready' AND pool = ${pool} AND ("notBefore" IS NULL OR "notBefore" <= now())
      ORDER BY id LIMIT ${OFFERS_PER_ROUND}`;
    await this.#queue.offer(ready);
  }

  #takeBackOneLapsed(): Promise<boolean> {
    return this.#store.db.$transaction(async (tx) => {
      const [task] = await tx.$queryRaw<Task[]>`
        SELECT * FROM "Task" WHERE state = 'leased' AND "leaseUntil" < now() LIMIT 1 FOR UPDATE SKIP LOCKED`;
      if (!task) return false;
      const cause = words(`Worker ${task.worker} stopped answering.`, `worker ${task.worker} 不再响应。`);
      await settle(tx, task, { kind: "crashed", cause });
      return true;
    });
  }
}
