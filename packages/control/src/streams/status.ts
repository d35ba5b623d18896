import type { StreamBrief, StreamResource, StreamStatus } from "@driftless/spec";
import type { Run } from "../generated/client.ts";

/** A stream reports every second. After this long without a report, its figures are unknown. */
const CURRENT_MS = 5000;

/** What a list needs of a status, whatever the number of tables. */
type Digest = Omit<StreamStatus, "tables" | "gtids"> & { tablesOutOfStep: number };
type Reported = Pick<Run, "state" | "statusAt" | "statusDigest">;

export function digestOf({ tables, gtids: _, ...figures }: StreamStatus): Digest {
  return { ...figures, tablesOutOfStep: tables.filter(({ state }) => state !== "in-step").length };
}

/** `now` is by the database's clock, as `statusAt` is. */
export function toStreamBrief({ state, statusAt, statusDigest }: Reported, now: Date): StreamBrief | null {
  if (!statusAt || !statusDigest) return null;
  const last: Digest = JSON.parse(statusDigest);
  const ageMs = Math.max(now.getTime() - statusAt.getTime(), 0);
  const current = state === "running" && ageMs <= CURRENT_MS;
  const shownAt = last.consistent && last.lagSeconds !== null ? statusAt.getTime() - last.lagSeconds * 1000 : null;
  return {
    reportedAt: statusAt.toISOString(),
    current,
    consistent: current ? last.consistent : null,
    consistentAsOf: shownAt === null ? null : new Date(shownAt).toISOString(),
    tablesOutOfStep: last.tablesOutOfStep,
    rowsDirty: last.rowsDirty,
    lagSeconds: current ? last.lagSeconds : null,
    lagBytes: current ? last.lagBytes : null,
    changesPerSecond: current ? last.changesPerSecond : null,
    // The source's log ages all the same while nobody reads it.
    purgeInSeconds: last.purgeInSeconds === null ? null : Math.max(last.purgeInSeconds - ageMs / 1000, 0),
    purges: last.purges,
  };
}

export function toStreamResource(run: Reported & Pick<Run, "status">, now: Date): StreamResource | null {
  const brief = toStreamBrief(run, now);
  if (!brief || !run.status) return null;
  const { position, gtids, sourceHeardAt, committedAt, tables }: StreamStatus = JSON.parse(run.status);
  const known = brief.current ? tables : tables.map((table) => ({ ...table, perSecond: null }));
  return { ...brief, position, gtids, sourceHeardAt, committedAt, tables: known };
}
