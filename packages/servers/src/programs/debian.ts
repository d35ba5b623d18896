import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { isRoot } from "../account.ts";
import { runCommand } from "../command.ts";

/** Unpacks packages, and the dependencies that the machine lacks, under `folder`. Nothing is installed and no service starts. */
export async function unpackDebianPackages(packages: string[], folder: string): Promise<void> {
  const downloads = join(folder, "downloads");
  await mkdir(downloads, { recursive: true });
  await download(packages, downloads).catch(async (error: unknown) => {
    if (!isRoot()) throw error;
    // The package lists are missing or out of date.
    await runCommand("apt-get", ["update"]);
    await download(packages, downloads);
  });
  for (const file of await readdir(downloads)) await runCommand("dpkg-deb", ["-x", join(downloads, file), folder]);
  await rm(downloads, { recursive: true });
}

async function download(packages: string[], folder: string): Promise<void> {
  const plan = await runCommand("apt-get", ["install", "--simulate", "--no-install-recommends", ...packages]);
  const missing = plan.match(/(?<=^Inst )\S+/gm) ?? [];
  await runCommand("apt-get", ["download", ...new Set([...packages, ...missing])], { cwd: folder });
}

/** The folders of shared libraries that `unpackDebianPackages` may have made. */
export function unpackedLibraryPath(folder: string): string {
  const triplet = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;
  return [join(folder, "usr/lib", triplet), join(folder, "lib", triplet)].filter(existsSync).join(":");
}
