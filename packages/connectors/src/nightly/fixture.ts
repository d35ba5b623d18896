import type { StreamRequest } from "@driftless/spec";
import {
  type HostSettings,
  type JobResult,
  type JobSettings,
  jobRunner,
  mysqlDatabase,
  postgresDatabase,
  type TestDatabase,
} from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { type Moments, withMoments } from "../streams/fixture.ts";

type Open = () => Promise<TestDatabase>;

/** Each engine as a source and as a target. */
export const DIRECTIONS: [string, Open, Open][] = [
  ["MySQL to PostgreSQL", mysqlDatabase, postgresDatabase],
  ["PostgreSQL to MySQL", postgresDatabase, mysqlDatabase],
];

export interface Night {
  source: TestDatabase;
  target: TestDatabase;
  moments: Moments;
  jobs: ReturnType<typeof jobRunner>;
  run(settings?: JobSettings, host?: HostSettings): Promise<JobResult>;
  /** Rejects unless it succeeds. */
  copy(settings?: JobSettings, host?: HostSettings): Promise<JobResult>;
  /** The target's rows in order, each as its values joined by bars. */
  rows(select: string): Promise<string[]>;
  targetTables(): Promise<string[]>;
}

let lastRequest = 0;

export function asking(request: StreamRequest): HostSettings {
  return { requests: [{ ...request, id: ++lastRequest }] };
}

export function schemaChangesIn({ events }: JobResult): (string | undefined)[] {
  return events.flatMap((event) =>
    event.event === "milestone" && event.kind === "schema-change" ? [event.statement] : [],
  );
}

export async function night(openSource: Open, openTarget: Open, schema: string): Promise<Night> {
  const [source, target] = [await opened(openSource()), await opened(openTarget())];
  await source.query(schema);
  const moments: Moments = {};
  const jobs = jobRunner(withMoments(moments));
  const rows = async (select: string): Promise<string[]> =>
    (await target.query(select)).map((row) => Object.values(row).map(String).join("|")).sort();
  const here = target.url.startsWith("mysql") ? "DATABASE()" : "current_schema()";
  return {
    ...{ source, target, moments, jobs, rows },
    run: (settings, host) => jobs.run(source, target, settings, host),
    copy: (settings, host) => jobs.copy(source, target, settings, host),
    targetTables: () => rows(`SELECT table_name FROM information_schema.tables WHERE table_schema = ${here}`),
  };
}
