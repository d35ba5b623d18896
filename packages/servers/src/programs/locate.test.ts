import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Wanted } from "./catalog.ts";
import { locateProgram } from "./locate.ts";

const WANTED: Wanted = {
  id: "teapot-2",
  label: "Teapot",
  executables: ["teapotd"],
  version: /teapot 2/,
  conda: ["teapot=2"],
  systemPackages: ["teapot-server"],
};

let folder: string;

/** The test's folder is the whole PATH, so these are the only programs that can be found. */
function putOnPath(name: string, script: string): Promise<void> {
  return writeFile(join(folder, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
}

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "driftless-test-"));
  vi.stubEnv("PATH", folder);
  vi.stubEnv("MAMBA_EXE", undefined);
  vi.stubEnv("DRIFTLESS_CACHE_DIR", join(folder, "cache"));
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

test("two callers at once get one installation, which is preferred to the machine's program", async () => {
  await putOnPath("teapotd", "echo teapot 2");
  await putOnPath(
    "micromamba",
    `while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"; cp "${folder}/teapotd" "$2/bin"`,
  );
  const reports: string[] = [];
  const locate = (): ReturnType<typeof locateProgram> => locateProgram(WANTED, (message) => reports.push(message));
  const paths = (await Promise.all([locate(), locate()])).map(({ path }) => path);
  expect(new Set(paths)).toEqual(new Set([join(folder, "cache/teapot-2/bin/teapotd")]));
  expect(reports).toEqual([expect.stringContaining("Installing Teapot")]);
});

test("the machine's program is used when micromamba fails", async () => {
  await putOnPath("micromamba", "echo 'error: no network'; exit 1");
  await putOnPath("teapotd", "echo teapot 2");
  expect((await locateProgram(WANTED)).path).toBe(join(folder, "teapotd"));
});

test("with no micromamba and only another version, the error says what to install", async () => {
  await putOnPath("teapotd", "echo teapot 1");
  await expect(locateProgram(WANTED)).rejects.toMatchObject({
    problem: { message: "Teapot is not installed.", hint: "Install micromamba, or your system's teapot-server." },
  });
});
