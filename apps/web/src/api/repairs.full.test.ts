import type { DirtyReplay, DirtyRowResource, JobResource, VerificationBrief } from "@driftless/spec";
import { waitFor } from "@driftless/testkit";
import { expect, onTestFinished, test } from "vitest";
import { Plane } from "./testing/plane.ts";
import { openShop } from "./testing/shop.ts";

async function openPlane(): Promise<Plane> {
  const plane = await Plane.open();
  onTestFinished(() => plane.close());
  return plane;
}

test("a verification, a repair and a replay all go beside a stream, which never starts again", async () => {
  const { source, target, job, notes } = await openShop("live", ["one", "two"], { kind: "cdc", dirty: { maxRows: 5 } });
  const plane = await openPlane();
  plane.startWorker();
  const id = await plane.start(job);
  await plane.runWhen(id, "it was consistent", ({ stream }) => stream?.consistent);
  await source.query("INSERT INTO orders VALUES (3, 'far too long'); INSERT INTO orders VALUES (4, 'four')");
  await waitFor(async () => (await notes()).includes("4:four"), "the stream to pass the dirty row");
  await target.query("UPDATE orders SET note = 'wrong' WHERE id = 1");

  const found = await plane.verified("/jobs/live/verifications");
  expect(found).toMatchObject({ verdict: "mismatch", report: { changed: 1, explained: 1 } });
  expect(await plane.verified(`/verifications/${found.id}/repair`, {})).toMatchObject({ verdict: "match" });

  const path = `/runs/${id}/dirty-rows`;
  const [row] = await plane.items<DirtyRowResource>(path);
  await plane.ok("PUT", `${path}/${row?.id}/edits`, { body: { edits: { note: "three" } } });
  await plane.ok("POST", `${path}/replay`, { body: { ids: [row?.id] } });
  expect(await notes()).toEqual(["1:one", "2:two", "3:three", "4:four"]);
  expect(await plane.run(id)).toMatchObject({ state: "running", attempt: 1, stream: { rowsDirty: 0 } });
  expect(await plane.items("/jobs/live/runs")).toHaveLength(1);
});

test("a batch run and a stream with verify: rows each leave a verification and a verdict", async () => {
  const shops = [
    await openShop("copy", ["one"], { verify: "rows" }),
    await openShop("stream", ["one"], { kind: "cdc", verify: "rows" }),
  ];
  const plane = await openPlane();
  plane.startWorker();
  for (const { job } of shops) {
    const runId = await plane.start(job);
    const verdict = await waitFor(
      async () => (await plane.ok<JobResource>("GET", `/jobs/${job.name}`)).lastVerdict,
      `a verdict on the ${job.name}`,
    );
    expect(verdict).toMatchObject({ check: "rows", verdict: "match", runId });
    expect(await plane.verification(verdict.verificationId ?? "")).toMatchObject({
      trigger: job.name,
      state: "succeeded",
    });
  }
});

test("a batch run whose rows differ fails, and leaves the mismatch as the job's verdict", async () => {
  const { target, job } = await openShop("spoilt", ["one", "two"], { verify: "rows" });
  await target.query(`
    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.note = upper(NEW.note); RETURN NEW; END $$;
    CREATE TRIGGER shout BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION shout()`);
  const plane = await openPlane();
  plane.startWorker();
  const run = await plane.runIn(await plane.start(job), "failed");
  expect(run).toMatchObject({ error: { code: "rows-differ" }, verdict: "mismatch" });
  const { verificationId } = run;
  expect(await plane.ok("GET", "/jobs/spoilt")).toMatchObject({ lastVerdict: { verdict: "mismatch", verificationId } });
  expect(await plane.items("/jobs/spoilt/verifications")).toMatchObject([{ state: "succeeded", verdict: "mismatch" }]);
  expect(await plane.items(`/verifications/${verificationId}/differences`)).toHaveLength(2);
  expect(await plane.items("/jobs/spoilt/timeline?kind=mismatch")).toHaveLength(1);
});

test("a missing table is named on the timeline, and a source that refuses leaves the last verdict", async () => {
  const { target, job } = await openShop("lacking", ["one"]);
  await target.query("DROP TABLE orders");
  const plane = await openPlane();
  plane.startWorker();
  await plane.putJob(job);
  const { id, verdict } = await plane.verified("/jobs/lacking/verifications");
  expect(verdict).toBe("mismatch");
  expect(await plane.items("/jobs/lacking/timeline?kind=mismatch")).toMatchObject([
    { message: { en: expect.stringContaining("orders") } },
  ]);

  await plane.putJob({ ...job, source: job.source.replace(/:[^:@]*@/, ":wrong-password@") });
  const refused = await plane.ok<VerificationBrief>("POST", "/jobs/lacking/verifications");
  await plane.runIn(refused.runId, "failed");
  expect(await plane.verification(refused.id)).toMatchObject({ verdict: null, error: { side: "source" } });
  expect(await plane.ok("GET", "/jobs/lacking")).toMatchObject({ lastRun: null, lastVerdict: { verificationId: id } });
});

test("a verification outlives its worker's kill -9, and lists each difference once", async () => {
  const tables = ["orders", "later"];
  const { source, target, job } = await openShop("killed", ["one", "two"], { tables, speed: { channels: 1 } });
  await source.query("CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
  await target.query("CREATE TABLE later (id int PRIMARY KEY)");
  const plane = await openPlane();
  await plane.putJob(job);
  // The second table's differences wait at this gate, so the worker is killed with exactly one table saved.
  await plane.db.query(`
    CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF EXISTS (SELECT FROM "Difference" WHERE "table" <> NEW."table") THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
      RETURN NEW;
    END $$;
    CREATE TRIGGER gate BEFORE INSERT ON "Difference" FOR EACH ROW EXECUTE FUNCTION gate();
    SELECT pg_advisory_lock(1)`);
  const { id } = await plane.ok<VerificationBrief>("POST", "/jobs/killed/verifications");
  const worker = plane.startWorker();
  const waiting = `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
  await waitFor(async () => (await plane.db.query(waiting)).length, "a save to be held at the gate");
  process.kill(worker.pid, "SIGKILL");
  await plane.db.query("SELECT pg_advisory_unlock(1)");
  plane.startWorker();

  expect(await plane.runIn(id, "succeeded")).toMatchObject({ attempt: 2, comparison: { missing: 3, listed: 3 } });
  expect(await plane.items(`/verifications/${id}/differences`)).toHaveLength(3);
});

test("a replay by filter goes through more rows than one call takes", async () => {
  const { target, job, notes } = await openShop("many", Array(1100).fill("too long"), { dirty: { maxRows: 1100 } });
  const plane = await openPlane();
  plane.startWorker();
  const { id } = await plane.runIn(await plane.start(job), "succeeded");
  await target.query("ALTER TABLE orders ALTER note TYPE text");
  const replay = (cursor?: string | null) =>
    plane.ok<DirtyReplay>("POST", `/runs/${id}/dirty-rows/replay`, { body: { filter: {}, cursor } });
  const first = await replay();
  expect(first.items).toHaveLength(1000);
  expect(await replay(first.nextCursor)).toMatchObject({ nextCursor: null });
  expect(await notes()).toHaveLength(1100);
  expect(await plane.ok("GET", `/runs/${id}/dirty-groups`)).toMatchObject({ states: { open: 0, replayed: 1100 } });
});

test("a replay has its job to itself, so a row without a key is written once", async () => {
  const { source, target, job, notes } = await openShop("alone", ["too long"], { dirty: { maxRows: 1 } });
  await source.query("ALTER TABLE orders DROP PRIMARY KEY");
  await target.query("ALTER TABLE orders DROP CONSTRAINT orders_pkey");
  const plane = await openPlane();
  plane.startWorker();
  const { id } = await plane.runIn(await plane.start(job), "succeeded");
  await target.query(`
    ALTER TABLE orders ALTER note TYPE text;
    CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END $$;
    CREATE TRIGGER gate BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION gate();
    SELECT pg_advisory_lock(1)`);
  const replay = ["POST", `/runs/${id}/dirty-rows/replay`, { body: { filter: {} } }] as const;
  const first = plane.ok(...replay);
  const waiting = `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
  await waitFor(async () => (await target.query(waiting)).length, "the replay to be held at the gate");

  const busy = { status: 409, code: "replay-active" };
  expect(await plane.refused(...replay)).toMatchObject(busy);
  expect(await plane.refused("POST", "/jobs/alone/runs")).toMatchObject(busy);
  expect(await plane.refused("DELETE", "/jobs/alone")).toMatchObject(busy);
  await target.query("SELECT pg_advisory_unlock(1)");
  expect(await first).toMatchObject({ items: [{ outcome: "written" }] });
  expect(await plane.ok(...replay)).toMatchObject({ items: [] });
  expect(await notes()).toEqual(["1:too long"]);
});

test("a row that was dirty once, and has been copied since, is a difference when the target loses it", async () => {
  const { target, job } = await openShop("healed", ["one", "too long"], { write: "upsert", dirty: { maxRows: 1 } });
  const plane = await openPlane();
  plane.startWorker();
  await plane.runIn(await plane.start(job), "succeeded");
  await target.query("ALTER TABLE orders ALTER note TYPE text");
  await plane.runIn(await plane.start(job), "succeeded");
  await target.query("DELETE FROM orders WHERE id = 2");
  expect(await plane.verified("/jobs/healed/verifications")).toMatchObject({
    verdict: "mismatch",
    report: { missing: 1 },
  });
});

test("an edit that is made while a run has stopped at its dirty limit is there once the run has gone on", async () => {
  const { job, notes } = await openShop("stopped", ["one", "too long"]);
  const plane = await openPlane();
  plane.startWorker();
  const { id } = await plane.runIn(await plane.start(job), "failed");
  const path = `/runs/${id}/dirty-rows`;
  const [row] = await plane.items<DirtyRowResource>(path);
  await plane.ok("PUT", `${path}/${row?.id}/edits`, { body: { edits: { note: "two" } } });
  await plane.putJob({ ...job, dirty: { maxRows: 1 } });
  await plane.ok("POST", `/runs/${id}/resume`);
  await plane.runIn(id, "succeeded");
  await plane.ok("POST", `${path}/replay`, { body: { filter: {} } });
  expect(await notes()).toEqual(["1:one", "2:two"]);
});
