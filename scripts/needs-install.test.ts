import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { needsInstall } from "./needs-install.js";

const LOCKED = {
  "": { version: "0.1.0" },
  "node_modules/pg": { version: "8.0.0" },
  "node_modules/fsevents": { version: "2.0.0", optional: true },
};

test.each([
  ["nothing is installed", undefined, true],
  ["a package is missing", {}, true],
  ["a package has another version", { "node_modules/pg": { version: "7.0.0" } }, true],
  ["only another platform's package is missing", { "node_modules/pg": { version: "8.0.0" } }, false],
])("whether to install when %s", async (_, installed, expected) => {
  const root = await mkdtemp(join(tmpdir(), "driftless-test-"));
  onTestFinished(() => rm(root, { recursive: true }));
  await writeFile(join(root, "package-lock.json"), JSON.stringify({ packages: LOCKED }));
  if (installed) {
    await mkdir(join(root, "node_modules"));
    await writeFile(join(root, "node_modules/.package-lock.json"), JSON.stringify({ packages: installed }));
  }
  expect(needsInstall(root)).toBe(expected);
});
