import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { words } from "@driftless/spec";
import { failureLine, setupError } from "./errors.ts";
import { guard } from "./watchdog.ts";

export interface CommandOptions extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> {
  /** Open files that the program gets as descriptors 3, 4 and so on. */
  descriptors?: number[];
}

/** Runs a program to its end, and gives what it printed. */
export async function runCommand(program: string, args: string[], options: CommandOptions = {}): Promise<string> {
  const { descriptors = [], ...spawnOptions } = options;
  const child = spawn(program, args, {
    ...spawnOptions,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", ...descriptors],
  });
  guard(child, "SIGKILL");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
    });
  }
  const [code] = await once(child, "close").catch((error: Error) => {
    output = error.message;
    return [];
  });
  if (code === 0) return output;
  const [name, reason] = [basename(program), failureLine(output)];
  throw setupError("program-failed", words(`${name} failed: ${reason}`, `${name} 执行失败：${reason}`));
}
