import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { isRoot } from "../account.ts";
import { runCommand } from "../command.ts";
import type { Wanted } from "./catalog.ts";
import { locateProgram, requirePrograms } from "./locate.ts";

const WANTED: Wanted = {
  id: "teapot-2",
  label: "Teapot",
  executables: ["teapotd"],
  version: /teapot 2/,
  conda: ["teapot=2"],
  systemPackages: ["teapot-server"],
};

const COPYING_MICROMAMBA = `while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"; cp "$(dirname "$0")/teapotd" "$2/bin"`;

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
  await putOnPath("micromamba", COPYING_MICROMAMBA);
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
    problem: { message: "Teapot is not installed. Install micromamba, or your system's teapot-server." },
  });
});

test("all that is missing is named in one line, and nothing is missing once micromamba is there", async () => {
  const like = (label: string): Wanted => ({
    ...WANTED,
    id: label,
    label,
    executables: [label],
    systemPackages: [`${label}-server`],
  });
  const programs = [like("Kettle"), WANTED, like("Urn"), like("Kettle")];
  await putOnPath("teapotd", "echo teapot 2");
  await expect(requirePrograms(programs)).rejects.toMatchObject({
    problem: {
      message: "Kettle and Urn are not installed. Install micromamba, or your system's Kettle-server and Urn-server.",
    },
  });
  await putOnPath("micromamba", "exit 1");
  await expect(requirePrograms(programs)).resolves.toBeUndefined();
});

test.runIf(isRoot())("a cache that only root can enter is named, until it is opened", async () => {
  vi.stubEnv("PATH", `${folder}:/usr/bin:/bin`);
  await putOnPath("teapotd", "echo teapot 2");
  await putOnPath("micromamba", COPYING_MICROMAMBA);
  const wanted = { ...WANTED, refusesRoot: true };
  await expect(locateProgram(wanted)).rejects.toMatchObject({
    problem: { code: "program-out-of-reach", hint: expect.stringContaining("DRIFTLESS_CACHE_DIR") },
  });
  await runCommand("chmod", ["-R", "a+rX", folder]);
  expect((await locateProgram(wanted)).path).toBe(join(folder, "cache/teapot-2/bin/teapotd"));
});
