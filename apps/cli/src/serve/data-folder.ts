import { constants, existsSync } from "node:fs";
import { access, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { generatePassword, lockFolder, setupError, systemErrorCode } from "@driftless/servers";
import { words } from "@driftless/spec";

export interface DataFolder {
  path: string;
  /** A random secret, made at first use and the same ever after. */
  secret(name: string): Promise<string>;
  /** What `writePrivate` wrote under this name, if anything. */
  readPrivate(name: string): Promise<{ path: string; text: string } | undefined>;
  /** Writes a file that only its owner can read, and gives its path. */
  writePrivate(name: string, text: string): Promise<string>;
  release(): Promise<void>;
}

/** Makes the folder if need be, and holds it against any other server. */
export async function openDataFolder(relativePath: string): Promise<DataFolder> {
  const path = resolve(relativePath);
  const secrets = join(path, "secrets");
  try {
    await mkdir(secrets, { recursive: true, mode: 0o700 });
    await access(path, constants.W_OK);
    await access(secrets, constants.R_OK | constants.W_OK);
  } catch (error) {
    const reason = systemErrorCode(error);
    throw setupError(
      "data-folder-unwritable",
      words(`The data folder ${path} cannot be written (${reason}).`, `无法写入数据目录 ${path}（${reason}）。`),
      words("Choose another with --data-dir, or run as its owner.", "请用 --data-dir 另选目录，或以其所有者身份运行。"),
    );
  }
  const release = await lockFolder(path);
  if (!release) {
    throw setupError(
      "data-folder-in-use",
      words(`Another Driftless is using the data folder ${path}.`, `另一个 Driftless 正在使用数据目录 ${path}。`),
      words("Stop it, or choose another folder with --data-dir.", "请先停止它，或用 --data-dir 另选目录。"),
    );
  }

  async function writePrivate(name: string, text: string): Promise<string> {
    const file = join(secrets, name);
    // Flushed and renamed: a key that a power cut had emptied would lose every saved password.
    await writeFile(`${file}.new`, text, { mode: 0o600, flush: true });
    await rename(`${file}.new`, file);
    return file;
  }

  async function readPrivate(name: string): ReturnType<DataFolder["readPrivate"]> {
    const file = join(secrets, name);
    return existsSync(file) ? { path: file, text: (await readFile(file, "utf8")).trim() } : undefined;
  }

  async function secret(name: string): Promise<string> {
    const kept = await readPrivate(name);
    if (kept) return kept.text;
    const made = generatePassword(32);
    await writePrivate(name, `${made}\n`);
    return made;
  }

  return { path, secret, readPrivate, writePrivate, release };
}
