import { descendantsOf, startProduct, waitFor } from "@driftless/testkit";
import { timed } from "./measure.ts";
import { type Figure, inEmptyDatabase, type Stage } from "./scenario.ts";

const KILLS = 3;

/** Through the whole product: `serve` starts a new worker, which must wait for the dead one's lease to lapse. */
export async function* recovery({ shop, postgres }: Stage): AsyncIterable<Figure> {
  await shop.query("CREATE TABLE pulse (n INT PRIMARY KEY)");
  const product = await startProduct();
  try {
    yield await inEmptyDatabase(postgres, async (target) => {
      const arrives = async (n: number): Promise<void> => {
        await shop.query(`INSERT INTO pulse VALUES (${n})`);
        const found = (): Promise<unknown> =>
          target.query(`SELECT n FROM pulse WHERE n = ${n}`).then(
            (rows) => rows.length,
            () => 0,
          );
        await waitFor(found, "a change to arrive");
      };
      await product.api("PUT", "/jobs/pulse", {
        name: "pulse",
        kind: "cdc",
        source: shop.url,
        target: target.url,
        tables: ["pulse"],
      });
      const { id } = await product.api<{ id: string }>("POST", "/jobs/pulse/runs");
      await arrives(0);
      const waits: number[] = [];
      for (let n = 1; n <= KILLS; n++) {
        const processes = await descendantsOf(process.pid);
        const worker = processes.find(({ command }) => command.endsWith("driftless.js worker"));
        if (!worker) throw new Error("The product has no worker.");
        const tasks = await descendantsOf(worker.pid);
        waits.push(
          await timed(async () => {
            for (const { pid } of [worker, ...tasks]) process.kill(pid, "SIGKILL");
            await arrives(n);
          }),
        );
      }
      await product.api("POST", `/runs/${id}/cancel`);
      return {
        what: `Flowing again after kill -9, worst of ${KILLS}`,
        value: Math.max(...waits),
        unit: "s",
        atMost: 10,
      };
    });
  } finally {
    await product.stop();
  }
}
