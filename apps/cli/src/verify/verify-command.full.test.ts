import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { driftless, mysqlDatabase, postgresDatabase, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { expect, onTestFinished, test } from "vitest";

const TABLE = "CREATE TABLE t (id int PRIMARY KEY, name varchar(20))";

async function setUp(job) {
  const [source, target] = [await opened(mysqlDatabase()), await opened(postgresDatabase())];
  await source.query(`${TABLE}; INSERT INTO t VALUES (1, 'Ada'), (2, 'Bo'), (3, NULL), (4, 'Di')`);
  const cwd = await mkdtemp(join(tmpdir(), "driftless-test-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  await writeFile(join(cwd, "job.json"), JSON.stringify({ name: "j", source: source.url, target: target.url, ...job }));

  function start(command, ...flags) {
    const [program, ...args] = driftless(command, "job.json", ...flags);
    const child = spawn(program, args, { cwd });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { out: "", err: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.out += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.err += text));
    return { child, output, ended: once(child, "close").then(([code]) => ({ ...output, code })) };
  }
  return { source, target, cwd, start, run: (...args) => start(...args).ended };
}

async function damaged(more = {}) {
  const made = await setUp({ kind: "verify", ...more });
  await made.target.query(`${TABLE}; INSERT INTO t VALUES (1, 'Ada'), (2, E'Bo\\x1b '), (3, ''), (5, 'Ed')`);
  return made;
}

const eventsOf = (out) => out.trim().split("\n").map(JSON.parse);
const driftsOf = (out) => eventsOf(out).filter(({ event }) => event === "drift");

test("differences are reported with both values, and a repair mends them", async () => {
  const { run, cwd } = await damaged();
  const { out, code } = await run("verify");
  expect(code).toBe(3);
  expect(out).toMatch(/^j: MISMATCH · coverage 100% · .* · 1 missing · 1 extra · 2 changed\n/);
  expect(out).toMatch(/id=2: changed\n +name +source "Bo"\n +target "Bo\\u\{1B\} "\n/);
  expect(out).toMatch(/id=3: changed\n +name +source NULL\n +target ""\n/);
  expect(eventsOf(await readFile(join(cwd, /listed in (.*)/.exec(out)[1]), "utf8"))).toHaveLength(4);

  const asJson = await run("run", "--json");
  const drifts = driftsOf(asJson.out);
  expect(asJson.code).toBe(3);
  expect(drifts.map(({ table, key, kind }) => `${table} ${key.id} ${kind}`).sort()).toEqual([
    "t 2 changed",
    "t 3 changed",
    "t 4 missing",
    "t 5 extra",
  ]);
  expect(drifts[0]).not.toHaveProperty("locator");
  expect(eventsOf(asJson.out).at(-1)).toMatchObject({ event: "finished", state: "succeeded", verdict: "mismatch" });

  expect(await run("verify", "--repair", "--keep-extra")).toMatchObject({
    code: 3,
    out: expect.stringContaining("1 inserted, 2 updated, 0 deleted, 1 extra kept"),
  });
  expect(await run("verify", "--repair")).toMatchObject({ code: 0, out: expect.stringMatching(/^j: MATCH/) });
});

test("--sql changes nothing, and its script mends the target", async () => {
  const { run, cwd, target } = await damaged();
  for (const flags of [["--sql", "no/such.sql"], ["--sql", "job.json"], ["--keep-extra"]])
    expect((await run("verify", ...flags)).code).toBe(2);
  expect((await run("verify", "--repair", "--sql", "fix.sql")).code).toBe(3);
  expect(await target.query("SELECT id FROM t WHERE id > 3")).toEqual([{ id: "5" }]);
  await target.query(await readFile(join(cwd, "fix.sql"), "utf8"));
  expect((await run("verify")).code).toBe(0);
});

test("after kill -9 a verification resumes, and tells of each difference once", async () => {
  const { source, target, start, run } = await damaged({ tables: ["t", "z"], speed: { channels: 1 } });
  await source.query("CREATE TABLE z (id int); INSERT INTO z VALUES (1)");
  // The last table cannot be read while the gate is locked, so the first attempt cannot reach the end.
  await target.query(`
    CREATE TABLE gate ();
    CREATE FUNCTION gated() RETURNS int LANGUAGE plpgsql AS 'BEGIN PERFORM FROM gate; RETURN 1; END';
    CREATE VIEW z AS SELECT gated() AS id`);
  await target.query("BEGIN; LOCK gate");
  const { child, output, ended } = start("verify", "--json");
  await waitFor(() => output.out.includes('"drift"'), "the first difference");
  child.kill("SIGKILL");
  await ended;
  await target.query("COMMIT");

  const { out, code } = await run("verify", "--json");
  expect(code).toBe(3);
  expect(
    driftsOf(out)
      .map(({ key }) => key.id)
      .sort(),
  ).toEqual(["2", "3", "4", "5"]);
  expect(eventsOf(out).at(-1)).toMatchObject({ resumed: true, comparison: { changed: 2, coverage: 1 } });
});

test("a run's dirty rows explain their differences, and other differences fail it", async () => {
  const { target, run } = await setUp({ kind: "batch", write: "upsert", verify: "rows", dirty: { maxRows: 1 } });
  await target.query("CREATE TABLE t (id int PRIMARY KEY, name varchar(2))");
  expect(await run("run")).toMatchObject({ code: 0, out: expect.stringContaining("Row by row: MATCH") });
  expect(await run("verify")).toMatchObject({
    code: 0,
    out: expect.stringContaining("id=1: missing in the target (explained: a known dirty row)"),
  });
  await target.query(`
    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name = upper(NEW.name); RETURN NEW; END';
    CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION shout();
    TRUNCATE t`);
  expect(await run("run")).toMatchObject({ code: 3, out: expect.stringContaining('target "BO"') });
});

test("a table that cannot be compared is named, and is no match", async () => {
  const { run } = await setUp({ kind: "verify", tables: ["absent"] });
  expect(await run("verify")).toMatchObject({
    code: 4,
    out: expect.stringMatching(/INCONCLUSIVE.*problem: .*absent/s),
  });
});

test("beside the job's own stream, in the same folder, a difference is found and repaired", async () => {
  const { source, target, start, run } = await setUp({ kind: "cdc" });
  const stream = start("run", "--json");
  await waitFor(() => stream.output.out.includes('"consistent":true'), "the first copy");
  await target.query("UPDATE t SET name = 'ada' WHERE id = 1");
  const found = await run("verify", "--json");
  expect(found.code).toBe(3);
  expect(driftsOf(found.out)).toMatchObject([{ key: { id: "1" } }]);
  expect((await run("verify", "--repair")).code).toBe(0);

  await source.query("INSERT INTO t VALUES (5, 'Ed')");
  await waitFor(async () => (await target.query("SELECT FROM t")).length === 5, "the stream to go on");
  stream.child.kill("SIGTERM");
  expect((await stream.ended).code).toBe(0);
});
