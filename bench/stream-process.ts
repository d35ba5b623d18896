import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { driftless, type TestDatabase, waitFor } from "@driftless/testkit";

export interface StreamProcess {
  /** From the kernel, which keeps the peak. */
  peakMegabytes(): Promise<number>;
}

/** Has `driftless run` keep the table `hot` in step while `work` runs. */
export async function whileStreaming<Result>(
  source: TestDatabase,
  target: TestDatabase,
  work: (stream: StreamProcess) => Promise<Result>,
): Promise<Result> {
  const cwd = await mkdtemp(join(tmpdir(), "driftless-bench-"));
  const job = { name: "bench", kind: "cdc", source: source.url, target: target.url, tables: ["hot"] };
  await writeFile(join(cwd, "job.json"), JSON.stringify(job));
  const [node = "", ...args] = driftless("run", "job.json", "--json");
  const child = spawn(node, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  let consistent = false;
  child.stdout.on("data", (text: Buffer) => {
    consistent ||= text.includes('"consistent":true');
  });
  try {
    await waitFor(() => consistent, "the stream to be consistent");
    return await work({
      async peakMegabytes(): Promise<number> {
        const [, kibibytes] = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${child.pid}/status`, "utf8")) ?? [];
        return (Number(kibibytes) * 1024) / 1e6;
      },
    });
  } finally {
    child.kill("SIGKILL");
    await exit;
    await rm(cwd, { recursive: true });
  }
}
