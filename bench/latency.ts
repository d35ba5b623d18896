import { setTimeout as sleep } from "node:timers/promises";
import { type TestDatabase, waitFor } from "@driftless/testkit";
import { emptyHot } from "./changes.ts";
import { ORDER_TEXT } from "./orders.ts";
import { requireSameRows } from "./same-rows.ts";
import { type Figure, inEmptyDatabase, type Stage } from "./scenario.ts";
import { whileStreaming } from "./stream-process.ts";

const SECONDS = 10;
const POLL_MS = 5;
/** A transaction has the change workload's mix: it inserts this many rows, and updates 40 and deletes 10 of the last one's. */
const INSERTED = 50;
const PER_TRANSACTION = 100;

/** Commits at a steady rate, and notes when each commit returned. */
async function write(shop: TestDatabase, rate: number, committed: number[]): Promise<void> {
  const started = performance.now();
  for (let n = 0; n < (rate * SECONDS) / PER_TRANSACTION; n++) {
    const due = started + (1000 * n * PER_TRANSACTION) / rate - performance.now();
    if (due > 1) await sleep(due);
    const [first, earlier] = [n * INSERTED + 1, Math.max(n - 1, 0) * INSERTED + 1];
    await shop.query(`BEGIN; INSERT INTO hot SELECT * FROM orders WHERE id BETWEEN ${first} AND ${first + INSERTED - 1};
      UPDATE hot SET state = state + 1, amount = amount + 1 WHERE id BETWEEN ${earlier + 10} AND ${earlier + 49};
      DELETE FROM hot WHERE id BETWEEN ${earlier} AND ${earlier + 9}; COMMIT`);
    committed.push(performance.now());
  }
}

async function measure({ shop, postgres }: Stage, rate: number, atMost: number): Promise<Figure[]> {
  await emptyHot(shop);
  return inEmptyDatabase(postgres, (target) =>
    whileStreaming(shop, target, async (stream) => {
      const [committed, visible]: [number[], number[]] = [[], []];
      const allVisible = async (): Promise<boolean> => {
        const [newest] = await target.query("SELECT max(id) AS id FROM hot");
        while (visible.length < Number(newest?.id) / INSERTED) visible.push(performance.now());
        return visible.length >= (rate * SECONDS) / PER_TRANSACTION;
      };
      await Promise.all([write(shop, rate, committed), waitFor(allVisible, "every change", { intervalMs: POLL_MS })]);
      await requireSameRows(shop, target, "hot", ORDER_TEXT);
      const delays = committed.map((at, n) => (visible[n] as number) - at).sort((left, right) => left - right);
      const reached =
        (1000 * PER_TRANSACTION * (committed.length - 1)) / ((committed.at(-1) as number) - (committed[0] as number));
      return [
        {
          what: `Changes written, aiming at ${rate.toLocaleString("en")}`,
          value: reached,
          unit: "/s",
          atLeast: 0.99 * rate,
        },
        {
          what: "  commit to visible, p99",
          value: delays[Math.floor(0.99 * delays.length)] as number,
          unit: "ms",
          atMost,
        },
        { what: "  peak memory", value: await stream.peakMegabytes(), unit: "MB", atMost: 400 },
      ];
    }),
  );
}

export async function* changeLatency(stage: Stage): AsyncIterable<Figure> {
  yield* await measure(stage, 5000, 500);
  yield* await measure(stage, 27_000, 1000);
}
