import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { connectors } from "@driftless/connectors";
import { DEFAULT_POOL, invalidSetting, migrate, openControl, settingsFromEnv } from "@driftless/control";
import { words } from "@driftless/spec";
import { throttledWarnings } from "./output.ts";
import { repeat } from "./repeat.ts";
import { runTask, type WorkerContext } from "./run-task.ts";

const CONTROL_LOOP_MS = 1000;
const DEFAULT_SLOTS = 4;

export interface WorkerOptions {
  pool?: string;
  /** Aborting hands the worker's runs back to the queue. */
  signal: AbortSignal;
}

function slotsFromEnv(): number {
  const given = process.env.DRIFTLESS_WORKER_SLOTS || String(DEFAULT_SLOTS);
  if (/^[1-9]\d{0,2}$/.test(given)) return Number(given);
  const hint = words(
    "Give how many runs a worker may hold at once, from 1 to 999.",
    "请填写一个 worker 可同时执行的运行数，1 到 999。",
  );
  throw invalidSetting("DRIFTLESS_WORKER_SLOTS", hint);
}

/** Takes its settings from the environment. Resolves once `signal` has aborted and every task's process is gone. */
export async function runWorker({ pool = DEFAULT_POOL, signal }: WorkerOptions): Promise<void> {
  const settings = settingsFromEnv();
  const slots = slotsFromEnv();
  await migrate(settings.databaseUrl);
  const control = openControl({ ...settings, connectors });
  const warn = throttledWarnings();
  const worker: WorkerContext = { name: `${hostname()}:${process.pid}`, tasks: control.tasks, shutdown: signal, warn };
  setMaxListeners(slots + 10, signal);

  const running = new Set<Promise<void>>();
  const consumer = control.queue.consume({
    pool,
    slots,
    onError: warn,
    take(ticket): Promise<void> {
      const task = runTask(worker, ticket)
        .catch(warn)
        .finally(() => running.delete(task));
      running.add(task);
      return task;
    },
  });
  console.error(`Worker ${worker.name} takes up to ${slots} runs at once from the pool "${pool}".`);
  if (pool !== DEFAULT_POOL)
    console.error(`Every run is queued in the pool "${DEFAULT_POOL}". Leave out --pool to take those.`);
  await repeat(CONTROL_LOOP_MS, signal, warn, () => control.tasks.reconcile(pool));

  await Promise.all([consumer.close().catch(warn), ...running]);
  await control.close();
}
