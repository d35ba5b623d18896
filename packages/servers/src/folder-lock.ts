import { join } from "node:path";
import { lock } from "proper-lockfile";
import { systemErrorCode } from "./errors.ts";

/** A holder renews its lock each second, so one left by a killed process lapses after this long. */
const STALE_MS = 4000;
const RETRY_MS = 250;

/** Gives the function that releases the folder, or undefined if a living process holds it. */
export async function lockFolder(folder: string): Promise<(() => Promise<void>) | undefined> {
  let held = true;
  try {
    const release = await lock(folder, {
      lockfilePath: join(folder, "lock"),
      stale: STALE_MS,
      update: 1000,
      // The first timestamp is rounded up to the next second.
      retries: { retries: (STALE_MS + 2000) / RETRY_MS, minTimeout: RETRY_MS, maxTimeout: RETRY_MS },
      // No reason to stop: the servers inside the folder hold locks of their own.
      onCompromised: () => {
        held = false;
      },
    });
    return async () => (held ? release() : undefined);
  } catch (error) {
    if (systemErrorCode(error) === "ELOCKED") return undefined;
    throw error;
  }
}
