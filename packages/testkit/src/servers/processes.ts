import { runCommand } from "@driftless/servers";

export interface ProcessEntry {
  pid: number;
  parent: number;
  command: string;
}

/** Leaves out zombies, which have ended. */
async function livingProcesses(): Promise<ProcessEntry[]> {
  const table = await runCommand("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="]);
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

/** Ask while `root` lives: its orphans get another parent. */
export async function descendantsOf(root: number): Promise<ProcessEntry[]> {
  const all = await livingProcesses();
  const below = (pid: number): ProcessEntry[] =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(root);
}

export async function stillAlive(processes: ProcessEntry[]): Promise<ProcessEntry[]> {
  const living = new Set((await livingProcesses()).map(({ pid }) => pid));
  return processes.filter(({ pid }) => living.has(pid));
}
