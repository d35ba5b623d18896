import {
  type DifferenceResource,
  type DirtyReplay,
  type DirtyRowResource,
  dirtyReplaySchema,
  type Page,
  type RepairPreviewItem,
} from "@driftless/spec";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Plane } from "./testing/plane.ts";
import { openShop } from "./testing/shop.ts";

let plane: Plane;
beforeAll(async () => {
  plane = await Plane.open();
  plane.startWorker();
});
afterAll(() => plane.close());

test("a verify job finds three differences, which are previewed, downloaded, and repaired in two steps", async () => {
  const { target, job, notes } = await openShop("compared", ["one", "two", "three"], { kind: "verify" });
  await target.query("INSERT INTO orders VALUES (1, 'one'), (2, 'Two'), (9, 'stray')");
  const id = await plane.start(job);
  expect(await plane.runIn(id, "succeeded")).toMatchObject({
    verdict: "mismatch",
    verificationId: id,
    comparison: { missing: 1, extra: 1, changed: 1 },
  });
  const path = `/verifications/${id}`;
  const [changed] = await plane.items<DifferenceResource>(`${path}/differences?kind=changed`);
  expect(changed).toMatchObject({
    key: { id: "2" },
    columns: [{ source: { value: "two" }, target: { value: "Two" } }],
  });

  const { items } = await plane.ok<Page<RepairPreviewItem>>("POST", `${path}/repair-preview`, { body: {} });
  expect(Object.fromEntries(items.map(({ difference, action }) => [difference.kind, action]))).toEqual({
    changed: "update",
    missing: "insert",
    extra: "none",
  });
  const script = async (query: string) => (await plane.send("GET", `${path}/repair.sql?${query}`)).text();
  expect(await script("")).not.toMatch(/^DELETE|counted/m);
  await target.query(await script(`ids=${changed?.id}`));
  expect(await notes()).toEqual(["1:one", "2:two", "9:stray"]);

  await plane.db.query(`UPDATE "Comparison" SET digest = replace(digest, '"missing":1', '"missing":5000')`);
  expect(await script("deleteExtra=true")).toMatch(/^-- The verification counted 5,002 differences and listed 3\./);

  const kept = await plane.verified(`${path}/repair`, {});
  expect(kept).toMatchObject({ verdict: "mismatch", report: { extra: 1, repair: { inserted: 1, extraKept: 1 } } });
  const ids = (await plane.items<DifferenceResource>(`/verifications/${kept.id}/differences`)).map((it) => it.id);
  const mended = await plane.verified(`/verifications/${kept.id}/repair`, { ids, deleteExtra: true });
  expect(await notes()).toEqual(["1:one", "2:two", "3:three"]);
  expect(await plane.ok("GET", "/jobs/compared")).toMatchObject({
    lastRun: { id, verdict: "mismatch" },
    lastVerdict: { verdict: "match", verificationId: mended.id },
  });
  expect(await plane.items("/jobs/compared/timeline?kind=repair")).toHaveLength(2);

  await plane.putJob({ ...job, source: job.source.replace(/:[^:@]*@/, ":wrong-password@") });
  const refusal = await plane.refused("GET", `${path}/repair.sql`);
  expect(refusal).toMatchObject({ status: 422, side: "source" });
  expect(JSON.stringify(refusal)).not.toContain("wrong-password");
});

test("a replay stores what became of each dirty row, and a verification explains what is left", async () => {
  const rows = ["fits", "to be edited", "still too long", "to be deleted"];
  const { source, job, notes } = await openShop("replayed", rows, { dirty: { maxRows: 3 } });
  const path = `/runs/${(await plane.runIn(await plane.start(job), "succeeded")).id}/dirty-rows`;
  const byKey = async () =>
    Object.fromEntries((await plane.items<DirtyRowResource>(path)).map((row) => [row.key.id, row]));
  const found = await byKey();
  expect(found[2]).toMatchObject({ state: "open", targetColumn: { name: "note" } });

  await plane.ok("PUT", `${path}/${found[2].id}/edits`, { body: { edits: { note: "short" } } });
  await source.query("DELETE FROM orders WHERE id = 4");
  const replay = async () =>
    dirtyReplaySchema.parse(await plane.ok<DirtyReplay>("POST", `${path}/replay`, { body: { filter: {} } }));
  expect((await replay()).items).toHaveLength(3);
  expect(await notes()).toEqual(["1:fits", "2:short"]);
  expect(await byKey()).toMatchObject({
    2: { state: "replayed", values: found[2].values, edits: { note: "short" }, replay: { outcome: "written" } },
    3: { state: "open", replay: { outcome: "rejected", column: "note" } },
    4: { state: "superseded" },
  });
  expect(await replay()).toMatchObject({ items: [{ id: found[3].id }], nextCursor: null });

  const { id, verdict } = await plane.verified("/jobs/replayed/verifications");
  expect(verdict).toBe("match");
  expect(await plane.items(`/verifications/${id}/differences?q=3`)).toMatchObject([{ explained: "dirty" }]);
});
