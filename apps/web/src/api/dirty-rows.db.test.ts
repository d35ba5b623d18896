import {
  DIRTY_ROW_LIMITS,
  type DirtyRow,
  type DirtyRowResource,
  dirtyIdentity,
  dirtyRowResourceSchema,
} from "@driftless/spec";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Plane, someJob } from "./testing/plane.ts";

// These tests stand in for the worker, to store rows that no copy would find so quickly.

let plane: Plane;
beforeAll(async () => {
  plane = await Plane.open();
});
afterAll(() => plane.close());

function dirty(id: number, value: string | null = "v", more: Partial<DirtyRow> = {}): DirtyRow {
  const values = [{ column: "c", value }];
  return { table: "t", key: { id: String(id) }, column: "c", reason: "too-long", message: "m", values, ...more };
}

async function runWith(name: string, kind: "batch" | "cdc", rows: DirtyRow[]) {
  const runId = await plane.start(someJob(name, { kind }));
  const lease = await plane.claim(runId);
  const store = plane.control.tasks.dirtyStore(lease);
  const chunk = (number: number) => ({ runId, table: "t", chunk: number });
  await store.add(chunk(0), 0, rows);
  const path = `/runs/${runId}/dirty-rows`;
  const list = (query = "") => plane.items<DirtyRowResource>(`${path}?${query}`);
  return {
    ...{ runId, lease, store, chunk, path, list },
    ids: (await list()).map(({ id }) => id),
    keys: async (query = "") => (await list(query)).map(({ key }) => Number(key.id)),
    groups: (query = "") => plane.ok("GET", `/runs/${runId}/dirty-groups?${query}`),
    post: (action: string, body: object) => plane.ok("POST", `${path}/${action}`, { body }),
    fillCap: () =>
      plane.db.query(`UPDATE "DirtyGroup" SET bytes = $1 WHERE "jobId" = $2`, [
        DIRTY_ROW_LIMITS.storedBytes,
        lease.jobId,
      ]),
  };
}

test("a search looks in the key, the values and the message, and takes what it is given literally", async () => {
  const rows = [dirty(4711), dirty(2, "ÄRGER 张三"), dirty(3, "50%\0"), dirty(4, null, { message: "Duplicate entry" })];
  const { keys } = await runWith("searched", "batch", rows);
  const found = (q: string) => keys(`q=${encodeURIComponent(q)}`);
  expect(await Promise.all(["471", "ärger 张", "%", "\0", "DUPLICATE", "column", "_"].map(found))).toEqual([
    [4711],
    [2],
    [3],
    [3],
    [4],
    [],
    [],
  ]);
});

test("a search goes on past a long stretch of ids without a match", async () => {
  const { store, chunk, keys, list } = await runWith("sparse", "batch", [dirty(1, "needle"), dirty(2)]);
  await plane.db.query(`SELECT setval('"DirtyRow_id_seq"', nextval('"DirtyRow_id_seq"') + 1000000)`);
  await store.add(chunk(1), 0, [dirty(3), dirty(4, "needle"), dirty(5, "needle")]);
  expect(await keys("q=needle&limit=2")).toEqual([1, 4]);
  expect(await keys(`q=needle&cursor=${(await list())[3]?.id}`)).toEqual([5]);
});

test("pages keep the order found across groups and states", async () => {
  const rows = [1, 2, 3, 4, 5].map((id) => dirty(id, "v", { column: id % 2 ? "a" : "b" }));
  const { ids, keys, post } = await runWith("paged", "batch", rows);
  await post("dismiss", { ids: [ids[2]] });
  expect(await keys("limit=3")).toEqual([1, 2, 3]);
  expect(await keys(`cursor=${ids[2]}`)).toEqual([4, 5]);
  expect(await keys("column=a&state=open")).toEqual([1, 5]);
  expect(await keys("superseded=false&state=dismissed")).toEqual([3]);
});

test("a stream's dismissed rows leave its counts and stay outstanding, until they are reopened or superseded", async () => {
  const { runId, lease, store, ids, post, groups, path } = await runWith(
    "dismissed",
    "cdc",
    [1, 2, 3].map((id) => dirty(id)),
  );
  const tables = [
    { table: "t", target: "t", state: "in-step", perSecond: { insert: 0, update: 0, delete: 0 }, rowsDirty: 3 },
  ];
  const unknown = { position: null, lagSeconds: null, lagBytes: null, purgeInSeconds: null, purges: null };
  const status = {
    ...unknown,
    consistent: true,
    changesPerSecond: 0,
    sourceHeardAt: null,
    committedAt: null,
    rowsDirty: 3,
    tables,
  };
  await plane.control.tasks.report(lease, { logs: [], samples: [], status });

  expect(await post("dismiss", { ids: [ids[0]] })).toEqual({ changed: 1, nextCursor: null });
  expect(await post("dismiss", { filter: { q: "2" } })).toMatchObject({ changed: 1 });
  expect(await post("dismiss", { ids: [ids[0]] })).toMatchObject({ changed: 0 });
  expect((await plane.run(runId)).stream).toMatchObject({ rowsDirty: 1, tables: [{ rowsDirty: 1 }] });
  expect(await plane.items("/jobs?q=dismissed")).toMatchObject([{ lastRun: { stream: { rowsDirty: 1 } } }]);
  expect(await store.outstanding()).toHaveLength(3);

  await store.supersede("t", [{ id: "1" }]);
  expect(await post("reopen", { filter: {} })).toMatchObject({ changed: 1 });
  expect(await groups("state=open")).toMatchObject({
    items: [{ count: 2 }],
    states: { open: 2, superseded: 1, replayed: 0, dismissed: 0 },
  });

  const other = await runWith("stranger", "batch", [dirty(1)]);
  const refusal = (body: object) => plane.refused("POST", `${path}/dismiss`, { body });
  expect(await refusal({ ids: other.ids })).toMatchObject({ status: 404, code: "dirty-row-not-found" });
  for (const body of [{}, { ids: [] }, { filter: { tabel: "t" } }, { ids, filter: {} }])
    expect(await refusal(body)).toMatchObject({ status: 400 });
});

test("an edit keeps the original, and is refused for a wrong column, wrong bytes or a closed row", async () => {
  const values = [
    { column: "c", value: "too long" },
    { column: "b", value: "00ff", hex: true },
  ];
  const { ids, path, post } = await runWith("edited", "batch", [dirty(1, null, { values })]);
  const edit = (edits: object) => ["PUT", `${path}/${ids[0]}/edits`, { body: { edits } }] as const;
  await plane.ok(...edit({ c: "a\0", b: null }));
  expect(await plane.ok("GET", `${path}/${ids[0]}`)).toMatchObject({ values, edits: { c: "a\0", b: null } });
  expect(await plane.refused(...edit({ cc: "x" }))).toMatchObject({ status: 400, field: "edits.cc" });
  expect(await plane.refused(...edit({ b: "0g" }))).toMatchObject({ status: 400, field: "edits.b" });
  expect(await plane.refused(...edit({ c: "\ud83d" }))).toMatchObject({ status: 400, field: "edits.c" });
  expect((await plane.ok<DirtyRowResource>(...edit({}))).edits).toEqual({});
  await post("dismiss", { ids });
  expect(await plane.refused(...edit({ c: "x" }))).toMatchObject({ status: 409, code: "dirty-row-not-open" });
  expect(await plane.refused("GET", `${path}/first`)).toMatchObject({ status: 404 });
});

test("an export holds every matching row: as text in CSV, and exactly in JSON Lines", async () => {
  const cells = {
    "=1+1": "'=1+1",
    "\t@SUM(A1)": "'\t@SUM(A1)",
    "007": "'007",
    "12345678901234567890": "'12345678901234567890",
    MAR1: "'MAR1",
    NULL: "'NULL",
    "": "'",
    "'x": "''x",
    '张三, "三"\n': '张三, ""三""\n',
  };
  const odd = [...Object.keys(cells), null].map((value, id) => dirty(id, value));
  const many = Array.from({ length: 1100 }, (_, id) => dirty(id, "\0", { reason: "constraint" }));
  const { path } = await runWith("exported", "batch", [...odd, ...many]);

  const response = await plane.send("GET", `${path}/export?reason=too-long`);
  expect(response.headers.get("content-disposition")).toMatch(/^attachment; filename="dirty-rows-.*\.csv"$/);
  const [head, ...records] = Buffer.from(await response.arrayBuffer())
    .toString()
    .split("\r\n")
    .slice(0, -1);
  expect(head).toMatch(/^\uFEFF"id","table","key",/);
  expect(records.map((record) => /"too-long","c","(.*?)",,?"?"?,/s.exec(record)?.[1])).toEqual([
    ...Object.values(cells),
    "NULL",
  ]);

  const lines = (await (await plane.send("GET", `${path}/export?format=jsonl`)).text()).trimEnd().split("\n");
  expect(lines.map((line) => dirtyRowResourceSchema.parse(JSON.parse(line)))).toMatchObject([...odd, ...many]);
  expect(await plane.refused("GET", "/runs/none/dirty-rows/export")).toMatchObject({ status: 404 });
});

test("beyond the cap a batch run's rows are counted once and not stored", async () => {
  const { store, chunk, keys, groups, fillCap } = await runWith("capped", "batch", [dirty(1)]);
  await fillCap();
  await store.add(chunk(0), 0, [dirty(1), dirty(2)]);
  await store.add(chunk(0), 1, [dirty(2), dirty(3)]);
  await store.add(chunk(1), 0, [dirty(4, "v", { reason: "constraint" })]);
  expect(await keys()).toEqual([1]);
  expect(await groups()).toMatchObject({
    items: [
      { count: 3, notStored: 2 },
      { count: 1, notStored: 1 },
    ],
  });
  await store.clear(chunk(0));
  expect(await groups()).toMatchObject({ items: [{ reason: "constraint" }], states: { open: 1 } });
});

test("beyond the cap a stream keeps every key, without the values", async () => {
  const { store, chunk, list, fillCap } = await runWith("capped-stream", "cdc", [dirty(1)]);
  await fillCap();
  await store.add(chunk(-1), 0, [dirty(2), dirty(3)]);
  await store.supersede("t", [{ id: "3" }]);
  expect((await store.outstanding()).map(({ key }) => key.id).sort()).toEqual(["1", "2"]);
  expect(await list("state=open")).toMatchObject([{ valuesDropped: false }, { valuesDropped: true, values: [] }]);
});

test("rows expire, except those that a stream's target still lacks", async () => {
  const batch = await runWith("aged", "batch", [dirty(1), dirty(2)]);
  const stream = await runWith("aged-stream", "cdc", [dirty(1), dirty(2), dirty(3)]);
  await stream.store.supersede("t", [{ id: "1" }]);
  await stream.post("dismiss", { ids: [stream.ids[1]] });
  const age = async (days: number) => {
    await plane.db.query(
      `UPDATE "DirtyRow" SET "expiresAt" = "expiresAt" - make_interval(days => $1) WHERE "jobId" IN ($2, $3)`,
      [days, batch.lease.jobId, stream.lease.jobId],
    );
    await plane.control.tasks.expire();
  };
  await age(DIRTY_ROW_LIMITS.keptDays - 1);
  expect(await batch.keys()).toEqual([1, 2]);
  await age(2);
  expect(await batch.groups()).toMatchObject({ items: [], expired: 2 });
  expect(await stream.keys()).toEqual([2, 3]);
});

test("a verification knows the dirty rows of all the job's runs, with or without a key, and no other job's", async () => {
  const keyless = dirty(0, "\0", { key: {} });
  const first = await runWith("known", "batch", [dirty(1), keyless, dirty(2)]);
  await first.post("dismiss", { ids: [first.ids[0]] });
  await plane.ok("POST", `/runs/${first.runId}/cancel`);
  await plane.control.tasks.release(first.lease, { kind: "stopped" });
  await runWith("unknown", "batch", [dirty(1, "other")]);
  const { lease } = await runWith("known", "batch", [dirty(3)]);

  const { knownDirty } = plane.control.tasks.comparisonStore(lease);
  const wanted = [dirty(1), keyless, dirty(3)];
  expect(await knownDirty("t", wanted.map(dirtyIdentity))).toEqual(wanted.map((row) => ({ row })));
  expect(await knownDirty("u", wanted.map(dirtyIdentity))).toEqual([]);
});

test.each(["batch", "cdc"] as const)("edits and dismissals outlive a %s chunk that is written again", async (kind) => {
  const twin = dirty(0, "v", { key: {} });
  const { store, chunk, ids, path, post, list, groups } = await runWith(`again-${kind}`, kind, [
    dirty(1),
    dirty(2),
    dirty(3),
    twin,
    twin,
  ]);
  for (const id of [ids[0], ids[2]]) await plane.ok("PUT", `${path}/${id}/edits`, { body: { edits: { c: "short" } } });
  await post("dismiss", { ids: [ids[1], ids[3]] });
  await store.clear(chunk(0));
  await store.add(chunk(0), 0, [dirty(1), dirty(2)]);
  await store.clear(chunk(0));
  await store.add(chunk(0), 0, [dirty(2), dirty(1), dirty(3, "changed since"), twin]);
  await store.add(chunk(0), 4, [twin]);
  expect((await list()).map(({ state, edits }) => [state, edits])).toEqual([
    ["dismissed", {}],
    ["open", { c: "short" }],
    ["open", {}],
    ["dismissed", {}],
    ["open", {}],
  ]);
  expect(await groups()).toMatchObject({ states: { open: 3, dismissed: 2 } });
});

test("an earlier run's dirty row explains nothing once its whole table has been copied again", async () => {
  const { tasks } = plane.control;
  const counters = { rowsRead: 0, rowsWritten: 0, rowsDirty: 0, bytesRead: 0 };
  async function knownAfter(rows: DirtyRow[], from: string | null): Promise<string[]> {
    const { lease } = await runWith("reread", "batch", rows);
    const table = { ...counters, table: "t", target: "t", rowsEstimated: 0, chunksDone: 1, chunksPlanned: 1 };
    const tables = [{ ...table, state: "done" as const, increment: { column: "id", from, to: "9" } }];
    await tasks.release(lease, {
      kind: "finished",
      summary: { ...counters, state: "succeeded", seconds: 1, resumed: false, tables },
    });
    const known = await tasks.comparisonStore(lease).knownDirty(
      "t",
      [1, 2, 3].map((id) => dirtyIdentity(dirty(id))),
    );
    return known.map(({ row }) => String(row.key.id));
  }
  expect(await knownAfter([dirty(1)], null)).toEqual(["1"]);
  expect(await knownAfter([dirty(2)], "1")).toEqual(["1", "2"]);
  expect(await knownAfter([dirty(3)], null)).toEqual(["3"]);

  const { lease } = await runWith("reread", "cdc", []);
  expect(await tasks.comparisonStore(lease).knownDirty("t", [dirtyIdentity(dirty(3))])).toEqual([]);
});
