import type { StreamBrief, StreamResource, StreamStatus } from "@driftless/spec";
import type { Run } from "../generated/client.ts";

/** A stream reports every second. After this long without a report, its figures are unknown. */
const CURRENT_MS = 5000;

/** What a list needs of a status, whatever the number of tables. Times are in milliseconds, by the database's clock. */
export interface Digest
  extends Pick<StreamStatus, "consistent" | "rowsDirty" | "lagSeconds" | "lagBytes" | "changesPerSecond" | "purges"> {
  tablesOutOfStep: number;
  consistentAt: number | null;
  purgeAt: number | null;
}
type Reported = Pick<Run, "state" | "statusAt" | "statusDigest">;

/**
 * A stream that stops, or loses its source, reports neither lag nor retention, just when they matter most. The two
 * times are then kept from before: the position only moves on, so both err on the safe side.
 */
export function digestOf(status: StreamStatus, before: Digest | null, now: Date): Digest {
  const { consistent, rowsDirty, lagSeconds, lagBytes, changesPerSecond, purgeInSeconds, tables } = status;
  const shownAt = lagSeconds === null ? (before?.consistentAt ?? null) : now.getTime() - lagSeconds * 1000;
  const purges = status.purges ?? before?.purges ?? null;
  const purgeAt = purgeInSeconds === null ? (before?.purgeAt ?? null) : now.getTime() + purgeInSeconds * 1000;
  return {
    ...{ consistent, rowsDirty, lagSeconds, lagBytes, changesPerSecond, purges },
    tablesOutOfStep: tables.filter(({ state }) => state !== "in-step").length,
    consistentAt: consistent ? shownAt : null,
    purgeAt: purges === false ? null : purgeAt,
  };
}

/** `now` is by the database's clock, as `statusAt` is. */
export function toStreamBrief({ state, statusAt, statusDigest }: Reported, now: Date): StreamBrief | null {
  if (!statusAt || !statusDigest) return null;
  const last: Digest = JSON.parse(statusDigest);
  const current = state === "running" && now.getTime() - statusAt.getTime() <= CURRENT_MS;
  return {
    reportedAt: statusAt.toISOString(),
    current,
    consistent: current ? last.consistent : null,
    consistentAsOf: last.consistentAt === null ? null : new Date(last.consistentAt).toISOString(),
    tablesOutOfStep: last.tablesOutOfStep,
    rowsDirty: last.rowsDirty,
    lagSeconds: current ? last.lagSeconds : null,
    lagBytes: current ? last.lagBytes : null,
    changesPerSecond: current ? last.changesPerSecond : null,
    // The source's log ages all the same while nobody reads it.
    purgeInSeconds: last.purgeAt === null ? null : Math.max(Math.round((last.purgeAt - now.getTime()) / 1000), 0),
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
