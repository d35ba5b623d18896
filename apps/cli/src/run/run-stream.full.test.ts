import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { driftless, mysqlDatabase, postgresDatabase, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { expect, onTestFinished, test } from "vitest";

test("a stream catches up, stops cleanly at a signal, and takes requests as flags", async () => {
  const [source, target] = [await opened(mysqlDatabase()), await opened(postgresDatabase())];
  await source.query("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  const cwd = await mkdtemp(join(tmpdir(), "driftless-test-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const job = { name: "live", kind: "cdc", source: source.url, target: target.url, cdc: { schemaChanges: "approve" } };
  await writeFile(join(cwd, "job.json"), JSON.stringify(job));
  const ids = async () => (await target.query("SELECT id FROM t ORDER BY id")).map(({ id }) => id).join();

  function start(...flags) {
    const [program, ...args] = driftless("run", "job.json", ...flags);
    const child = spawn(program, args, { cwd });
    onTestFinished(() => void child.kill("SIGKILL"));
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { child, ended: ended.then(([out, err, [code]]) => ({ out, err, code })) };
  }
  const catchUp = (...flags) => start("--until-caught-up", ...flags).ended;

  expect(await catchUp()).toMatchObject({ code: 0, out: expect.stringMatching(/^live: caught up in/) });
  const { child, ended } = start("--json");
  await source.query("INSERT INTO t VALUES (2)");
  await waitFor(async () => (await ids()) === "1,2", "the change to arrive");
  child.kill("SIGTERM");
  const { code, out } = await ended;
  const events = out.trim().split("\n").map(JSON.parse);
  expect(code).toBe(0);
  expect(events).toContainEqual({ event: "streaming" });
  expect(events.at(-1)).toMatchObject({ event: "finished", state: "cancelled" });

  await source.query("ALTER TABLE t ADD COLUMN c int; INSERT INTO t VALUES (3, 3)");
  expect(await catchUp()).toMatchObject({ code: 1, err: expect.stringMatching(/ADD COLUMN c.*--approve/s) });
  expect(await catchUp("--approve")).toMatchObject({ code: 0 });
  expect(await ids()).toBe("1,2,3");

  await target.query("DELETE FROM t");
  expect(await catchUp("--copy", "t")).toMatchObject({ code: 0 });
  expect(await ids()).toBe("1,2,3");
});
