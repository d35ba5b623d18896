import { execFileSync } from "node:child_process";

export interface Account {
  uid: number;
  gid: number;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** The account to run a program as when it refuses root; undefined when we are not root. */
export function unprivilegedAccount(): Account | undefined {
  if (!isRoot()) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
