import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** @type {(file: string) => Record<string, { version?: string, optional?: boolean }>} */
function packagesOf(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

/**
 * Holds the lock file against the record that npm writes when an installation has finished.
 * @type {(root: string) => boolean}
 */
export function needsInstall(root) {
  const installed = packagesOf(join(root, "node_modules/.package-lock.json"));
  return Object.entries(packagesOf(join(root, "package-lock.json"))).some(([path, wanted]) => {
    if (!path.includes("node_modules/")) return false;
    // An optional package that is absent is one for another platform.
    return installed[path] ? installed[path].version !== wanted.version : !wanted.optional;
  });
}
