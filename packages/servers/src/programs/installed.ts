import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Every executable of one of these names on the PATH, then in `otherFolders`. */
export function findExecutables(names: string[], otherFolders: string[] = []): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...otherFolders];
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(isExecutable);
}

/** Where system packages put servers, off a plain user's PATH. The newest PostgreSQL comes first. */
export function serverFolders(): string[] {
  const debian = "/usr/lib/postgresql";
  const majors = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  return [...majors.map((major) => join(debian, major, "bin")), "/usr/sbin", "/usr/local/sbin", "/usr/local/mysql/bin"];
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
