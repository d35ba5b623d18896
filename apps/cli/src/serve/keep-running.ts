import { setTimeout as sleep } from "node:timers/promises";
import { type Supervised, setupError } from "@driftless/servers";
import { words } from "@driftless/spec";
import { report } from "./terminal.ts";

export type Running = Pick<Supervised, "exited" | "stop">;

const RESTART_DELAY_MS = 1000;
/** A process that dies this often within the window will not be mended by starting it again. */
const CRASH_LOOP = { deaths: 5, windowMs: 60_000 };

/** Starts a process again whenever it dies. Gives the function that stops it for good. */
export function keepRunning<T extends Running>(
  label: string,
  first: T,
  restart: (previous: T) => Promise<T>,
  onGiveUp: (error: unknown) => void,
): () => Promise<void> {
  let current: Promise<T> = Promise.resolve(first);
  let stopping = false;

  async function watch(): Promise<void> {
    let deaths: number[] = [];
    for (;;) {
      const running = await current;
      const how = await running.exited;
      if (stopping) return;
      deaths = [...deaths.filter((at) => at > Date.now() - CRASH_LOOP.windowMs), Date.now()];
      if (deaths.length >= CRASH_LOOP.deaths) {
        throw setupError(
          "process-keeps-stopping",
          words(`${label} keeps stopping (${how}).`, `${label} 反复退出（${how}）。`),
          words("Its messages above, or its log in the data folder, say why.", "原因见上方输出或数据目录中的日志。"),
        );
      }
      report(`${label} stopped (${how}); starting it again`);
      current = sleep(RESTART_DELAY_MS).then(() => (stopping ? running : restart(running)));
    }
  }

  watch().catch(onGiveUp);
  return async () => {
    stopping = true;
    // A restart that failed has been reported, and left nothing to stop.
    await (await current.catch(() => undefined))?.stop();
  };
}
