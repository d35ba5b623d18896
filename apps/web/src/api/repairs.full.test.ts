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

test("a verification outlives its worker's kill -9, and lists each difference once", async () => {
  const { source, target, job } = await openShop("killed", ["one"], {
    speed: { channels: 1, chunkRows: 100, rowsPerSecond: 300 },
  });
  await source.query(`
    SET cte_max_recursion_depth = 3000;
    INSERT INTO orders WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT i, 'one' FROM n`);
  await target.query(`
    INSERT INTO orders SELECT i, CASE WHEN i % 100 = 0 THEN 'other' ELSE 'one' END FROM generate_series(1, 3000) i`);
  const plane = await openPlane();
  await plane.putJob(job);
  const { id } = await plane.ok<VerificationBrief>("POST", "/jobs/killed/verifications");
  const path = `/verifications/${id}/differences`;
  const worker = plane.startWorker();
  await waitFor(async () => (await plane.items(path)).length, "the first differences to be saved");
  process.kill(worker.pid, "SIGKILL");
  plane.startWorker();

  await plane.runIn(id, "succeeded");
  expect(await plane.verification(id)).toMatchObject({
    verdict: "mismatch",
    report: { rowsCompared: 3000, changed: 30 },
  });
  expect(await plane.items(path)).toHaveLength(30);
  expect(await plane.logOf(id)).toContain("stopped answering");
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
