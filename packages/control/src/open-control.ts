import type { Connector } from "@driftless/engine";
import type { ConnectorDescriptor, Health } from "@driftless/spec";
import { Auth } from "./auth/auth.ts";
import { openAuthLibrary } from "./auth/better-auth.ts";
import { Tokens } from "./auth/tokens.ts";
import { DirtyRows } from "./dirty/dirty-rows.ts";
import { Replays } from "./dirty/replays.ts";
import { Connections } from "./jobs/connections.ts";
import { Jobs } from "./jobs/jobs.ts";
import { Probes } from "./jobs/probes.ts";
import { Requests } from "./requests/requests.ts";
import { RunRecords } from "./runs/run-records.ts";
import { Runs } from "./runs/runs.ts";
import { Vault } from "./secrets/vault.ts";
import type { Settings } from "./settings.ts";
import { databaseAnswers, openDatabase } from "./store/database.ts";
import { Streams } from "./streams/streams.ts";
import { TaskQueue } from "./tasks/queue.ts";
import { Tasks } from "./tasks/tasks.ts";
import { Repairs } from "./verifications/repairs.ts";
import { Verifications } from "./verifications/verifications.ts";

export interface ControlOptions extends Settings {
  connectors: readonly Connector[];
}

export interface Control {
  descriptors: readonly ConnectorDescriptor[];
  auth: Auth;
  tokens: Tokens;
  connections: Connections;
  jobs: Jobs;
  probes: Probes;
  runs: Runs;
  records: RunRecords;
  dirtyRows: DirtyRows;
  replays: Replays;
  verifications: Verifications;
  repairs: Repairs;
  requests: Requests;
  streams: Streams;
  tasks: Tasks;
  queue: TaskQueue;
  health(): Promise<Health>;
  close(): Promise<void>;
}

/** Waits for neither server: each is connected to when needed. The database must have been migrated. */
export function openControl(options: ControlOptions): Control {
  const vault = new Vault(options.secretKey);
  const db = openDatabase(options.databaseUrl);
  const descriptors = options.connectors.map(({ descriptor }) => descriptor);
  const store = { db, vault, descriptors };
  const authLibrary = openAuthLibrary(db, options);
  const queue = new TaskQueue(options.redisUrl);
  return {
    descriptors,
    auth: new Auth(db, authLibrary, options),
    tokens: new Tokens(db, authLibrary),
    connections: new Connections(store),
    jobs: new Jobs(store),
    probes: new Probes(store, options.connectors),
    runs: new Runs(db, queue),
    records: new RunRecords(db),
    dirtyRows: new DirtyRows(db),
    replays: new Replays(store, options.connectors),
    verifications: new Verifications(db, queue),
    repairs: new Repairs(store, queue, options.connectors),
    requests: new Requests(db, queue),
    streams: new Streams(db, queue),
    tasks: new Tasks(store, queue),
    queue,
    async health(): Promise<Health> {
      const [database, redis] = await Promise.all([databaseAnswers(db), queue.answers()]);
      if (!database) return { status: "down", database, redis };
      return { status: redis ? "ok" : "degraded", database, redis };
    },
    async close(): Promise<void> {
      await Promise.all([queue.close(), db.$disconnect()]);
    },
  };
}
