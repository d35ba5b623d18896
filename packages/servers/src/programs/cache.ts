import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { lock } from "proper-lockfile";
import { isRoot } from "../account.ts";

export function cacheFolder(): string {
  if (process.env.DRIFTLESS_CACHE_DIR) return resolve(process.env.DRIFTLESS_CACHE_DIR);
  // Root's home is closed to the account that PostgreSQL runs under.
  if (isRoot()) return "/var/cache/driftless";
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "driftless");
}

export function isCached(name: string): boolean {
  return existsSync(join(cacheFolder(), `${name}.complete`));
}

/** Gives the cache's folder `name`, calling `fill` to make it if need be: once, however many processes ask. */
export async function cached(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(cacheFolder(), name);
  if (isCached(name)) return folder;
  await mkdir(cacheFolder(), { recursive: true });
  const release = await lock(folder, {
    realpath: false,
    stale: 20_000,
    retries: { retries: 3600, minTimeout: 250, maxTimeout: 250 },
  });
  try {
    if (isCached(name)) return folder;
    // Made in place, because conda writes the final path into what it installs.
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(`${folder}.complete`, "");
    return folder;
  } finally {
    await release();
  }
}
