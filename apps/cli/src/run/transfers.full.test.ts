import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { driftless, mysqlDatabase, postgresDatabase, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";

const ACCOUNTS = 200;
/** How many reads of the target each process lives for, once it has shown a sign of life. */
const LIFETIMES = fc.sample(fc.integer({ min: 0, max: 60 }), { seed: 3, numRuns: 12 });

/** Money moves between two tables, and each move is noted in a third that has no key. One statement sees one snapshot. */
const BOOKS = `SELECT (SELECT SUM(balance) FROM checking) + (SELECT SUM(balance) FROM savings) AS total,
  (SELECT SUM(balance) FROM savings) - (SELECT COALESCE(SUM(amount), 0) FROM moves) AS unexplained,
  (SELECT COUNT(*) FROM moves) AS moves`;

test.each([
  ["PostgreSQL", postgresDatabase],
  ["MySQL", mysqlDatabase],
])("under transfers and kill -9, every read of a consistent %s balances", async (_, openTarget) => {
  const [source, target] = [await opened(mysqlDatabase()), await opened(openTarget())];
  const accounts = (balance) => Array.from({ length: ACCOUNTS }, (_, id) => `(${id}, ${balance})`);
  await source.query(`CREATE TABLE checking (id INT PRIMARY KEY, balance BIGINT NOT NULL); CREATE TABLE savings LIKE checking;
    CREATE TABLE moves (amount INT NOT NULL); INSERT INTO checking VALUES ${accounts(1000)}; INSERT INTO savings VALUES ${accounts(0)}`);
  const cwd = await mkdtemp(join(tmpdir(), "driftless-test-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const job = {
    name: "bank",
    kind: "cdc",
    source: source.url,
    target: target.url,
    speed: { chunkRows: 10, channels: 2 },
  };
  await writeFile(join(cwd, "job.json"), JSON.stringify(job));

  let transferring = true;
  const transfers = (async () => {
    for (let n = 0; transferring; n++) {
      const amount = (n % 7) - 2;
      await source.query(`BEGIN; UPDATE checking SET balance = balance - ${amount} WHERE id = ${(n * 31) % ACCOUNTS};
        INSERT INTO moves VALUES (${amount}); UPDATE savings SET balance = balance + ${amount} WHERE id = ${(n * 17) % ACCOUNTS}; COMMIT; DO SLEEP(0.002)`);
    }
  })();
  onTestFinished(() => {
    transferring = false;
  });

  let consistent = false;
  const seen = new Set();
  function start(...flags) {
    const [program, ...args] = driftless("run", "job.json", "--json", ...flags);
    const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const run = { child, exit: once(child, "exit"), output: "" };
    child.stdout.on("data", (text) => {
      run.output += text;
      consistent ||= run.output.includes('"consistent":true');
    });
    return run;
  }
  async function audit() {
    if (!consistent) return void (await target.query("SELECT 1"));
    const [{ moves, ...books }] = await target.query(BOOKS);
    expect(books).toEqual({ total: String(1000 * ACCOUNTS), unexplained: "0" });
    seen.add(moves);
  }

  for (const [round, reads] of LIFETIMES.entries()) {
    const run = start();
    // The first kills fall in the copy and in the catching up.
    const sign = round < 2 ? '"progress"' : round < 4 ? '"streaming"' : '"consistent":true';
    await waitFor(() => run.output.includes(sign) || (consistent && run.output.includes('"streaming"')), sign);
    const before = seen.size;
    await waitFor(async () => audit().then(() => !consistent || seen.size > before), "the target to move");
    for (let read = 0; read < reads; read++) await audit();
    run.child.kill("SIGKILL");
    await run.exit;
    await audit();
  }
  transferring = false;
  await transfers;
  expect(await start("--until-caught-up").exit).toEqual([0, null]);
  expect(seen.size).toBeGreaterThan(8);
  for (const sql of [BOOKS, "SELECT * FROM checking ORDER BY id", "SELECT * FROM savings ORDER BY id"]) {
    expect(await target.query(sql)).toEqual(await source.query(sql));
  }
});
