import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { words } from "@driftless/spec";
import { runCommand } from "../command.ts";
import { setupError } from "../errors.ts";
import { cached, cacheFolder, isCached } from "./cache.ts";
import type { Wanted } from "./catalog.ts";
import { unpackDebianPackages, unpackedLibraryPath } from "./debian.ts";
import { findExecutables, serverFolders } from "./installed.ts";

export interface Program {
  path: string;
  /** The folder above `bin`. */
  prefix: string;
  binDir: string;
  /** What `--version` prints. */
  version: string;
  /** The whole environment to run it in: ours holds secrets, and variables such as PGDATA that would redirect it. */
  env: NodeJS.ProcessEnv;
}

type Report = (message: string) => void;

/** Takes a server program from our cache, installing it there if it can; else from the machine. */
export async function locateProgram(wanted: Wanted, report: Report = () => {}): Promise<Program> {
  let failure = "";
  try {
    const ours = await fromCache(wanted, report);
    if (ours) return ours;
  } catch (error) {
    failure = ` (${(error as Error).message})`;
    report(`Could not install ${wanted.label}${failure}; looking for one on this machine`);
  }
  for (const path of findExecutables(wanted.executables, serverFolders())) {
    const program = await inspect(path).catch(() => undefined);
    if (program && wanted.version.test(program.version)) return program;
  }
  const [orEn, orZh] = wanted.conda && !failure ? ["micromamba, or ", "micromamba，或"] : ["", ""];
  const { systemPackages } = wanted;
  throw setupError(
    "program-missing",
    words(`${wanted.label} is not installed${failure}.`, `未安装 ${wanted.label}${failure}。`),
    words(
      `Install ${orEn}your system's ${systemPackages.join(" or ")}.`,
      `请安装 ${orZh}系统软件包 ${systemPackages.join(" 或 ")}。`,
    ),
  );
}

async function fromCache(wanted: Wanted, report: Report): Promise<Program | undefined> {
  const install = installer(wanted);
  if (!install && !isCached(wanted.id)) return undefined;
  const folder = await cached(wanted.id, async (target) => {
    report(`Installing ${wanted.label} into ${target} (first time only)`);
    await install?.(target);
  });
  const path = ["bin", "usr/sbin"]
    .flatMap((bin) => wanted.executables.map((name) => join(folder, bin, name)))
    .find(existsSync);
  if (!path) return undefined;
  return inspect(path, wanted.debian ? { LD_LIBRARY_PATH: unpackedLibraryPath(folder) } : {});
}

function installer({ conda, debian }: Wanted): ((folder: string) => Promise<unknown>) | undefined {
  // micromamba's own installer leaves only a shell function and this variable.
  const micromamba = findExecutables(["micromamba"])[0] ?? process.env.MAMBA_EXE;
  if (conda && micromamba) {
    const source = ["--root-prefix", join(cacheFolder(), "mamba"), "--override-channels", "--channel", "conda-forge"];
    return (folder) => runCommand(micromamba, ["create", "--yes", "--quiet", "--prefix", folder, ...source, ...conda]);
  }
  if (debian && findExecutables(["apt-get"]).length > 0) return (folder) => unpackDebianPackages(debian, folder);
  return undefined;
}

async function inspect(path: string, variables: NodeJS.ProcessEnv = {}): Promise<Program> {
  const env = { PATH: process.env.PATH, LC_ALL: "C", ...variables };
  // `path` itself stays as found: Debian's redis-server is a link, and acts by the name that it is called by.
  const prefix = dirname(dirname(await realpath(path)));
  return { path, prefix, binDir: join(prefix, "bin"), env, version: await runCommand(path, ["--version"], { env }) };
}
