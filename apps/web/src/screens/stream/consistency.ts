import type { StreamBrief } from "@driftless/spec";

export type Consistency = "consistent" | "exceptions" | "behind" | "notYet" | "unknown";

/** A target that is consistent, but this far in the past, is not shown as well. */
const BEHIND_SECONDS = 60;
/** With less time than this to read the log, someone should look. */
const PURGE_SOON_SECONDS = 6 * 3600;

export function consistencyOf(stream: StreamBrief | null): Consistency {
  if (stream === null || stream.consistent === null) return "unknown";
  if (!stream.consistent) return "notYet";
  if (stream.tablesOutOfStep > 0 || stream.rowsDirty > 0) return "exceptions";
  if (stream.lagSeconds === null) return "unknown";
  return stream.lagSeconds > BEHIND_SECONDS ? "behind" : "consistent";
}

/** A stream that keeps up is in no danger, however short the source's retention. */
export function purgeLooms({ purgeInSeconds, lagSeconds }: StreamBrief): boolean {
  const keepsUp = lagSeconds !== null && lagSeconds <= BEHIND_SECONDS;
  return purgeInSeconds !== null && purgeInSeconds < PURGE_SOON_SECONDS && !keepsUp;
}
