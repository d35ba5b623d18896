import { type ConnectionResource, connectionResourceSchema, type Page, preflightReportSchema } from "@driftless/spec";
import { mysqlDatabase, postgresDatabase, type TestDatabase } from "@driftless/testkit";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Plane, someJob } from "./testing/plane.ts";

let plane: Plane;
let source: TestDatabase;
let target: TestDatabase;
beforeAll(async () => {
  [plane, source, target] = await Promise.all([Plane.open(), mysqlDatabase(), postgresDatabase()]);
  await source.query("CREATE TABLE `订单` (id int PRIMARY KEY); INSERT INTO `订单` VALUES (1), (2), (3)");
});
afterAll(() => Promise.all([plane.close(), source.close(), target.close()]));

function save(name: string, body: object, on = plane): Promise<ConnectionResource> {
  return on.ok("PUT", `/connections/${encodeURIComponent(name)}`, { body });
}

function withPassword(url: string, password: string): string {
  return Object.assign(new URL(url), { password }).href;
}

test("passwords are in no reply and nowhere in the database", async () => {
  const saved = connectionResourceSchema.parse(await save("店 100%", { url: source.url }));
  expect(saved).toMatchObject({
    connector: "mysql",
    options: { password: "***" },
    url: withPassword(source.url, "***"),
  });
  const job = await plane.putJob(
    someJob("inline", { source: `${withPassword(source.url, "")}?password=in-the-query`, target: target.url }),
  );
  expect(job.spec.target).toBe(withPassword(target.url, "***"));

  const replies = await Promise.all(["/connections", "/jobs", "/jobs/inline"].map((path) => plane.ok("GET", path)));
  const everything = JSON.stringify([saved, job, replies]) + (await plane.dump());
  expect(everything).toContain(source.name);
  for (const secret of [source.server.password, target.server.password, "in-the-query"]) {
    expect(everything).not.toContain(secret);
  }
});

test("*** keeps a connection's password only for the same host, port and user", async () => {
  const { connector, options } = await save("kept", { url: source.url });
  await save("kept", { connector, options });
  expect(await plane.ok("POST", "/connections/test", { body: { name: "kept" } })).toHaveProperty("version");
  const unsaved = { name: "kept", connection: { connector, options } };
  expect(await plane.ok("POST", "/connections/test", { body: unsaved })).toHaveProperty("version");

  for (const change of [{ host: "localhost" }, { port: String(target.server.port) }, { user: "other" }]) {
    const connection = { connector, options: { ...options, ...change } };
    expect(await plane.refused("PUT", "/connections/kept", { body: connection })).toMatchObject({
      code: "secret-needed",
    });
    const tried = await plane.refused("POST", "/connections/test", { body: { name: "kept", connection } });
    expect(tried).toMatchObject({ status: 422, code: "secret-needed" });
  }
});

test("*** in a job's URLs comes from the saved job, for saving, listing tables and preflight", async () => {
  const job = someJob("masked", { source: source.url, target: target.url });
  const { spec } = await plane.putJob(job);
  expect(await plane.putJob(spec)).toMatchObject({ version: 1 });
  const tables = await plane.ok("POST", "/tables", { body: { source: spec.source, job: "masked" } });
  expect(tables).toMatchObject({ items: [{ name: "订单", key: ["id"] }] });
  const report = preflightReportSchema.parse(await plane.ok("POST", "/preflight?sampleRows=2", { body: spec }));
  expect([report.ok, report.tables[0]?.sample.length]).toEqual([true, 2]);

  const moved = { ...spec, source: spec.source.replace("127.0.0.1", "localhost") };
  expect(await plane.refused("POST", "/preflight", { body: moved })).toMatchObject({ code: "secret-needed" });
  expect(await plane.refused("POST", "/tables", { body: { source: spec.source } })).toMatchObject({
    code: "secret-needed",
  });
  expect(await plane.putJob({ ...job, source: withPassword(source.url, "changed") })).toMatchObject({ version: 2 });
});

test("a wrong password is reported, and not repeated", async () => {
  const connection = { url: withPassword(target.url, "hunter2") };
  const problem = await plane.refused("POST", "/connections/test", { body: { connection } });
  expect(problem).toMatchObject({ status: 422, detail: expect.stringMatching(/password/i) });
  expect(JSON.stringify(problem)).not.toContain("hunter2");
});

test("a connection cannot be deleted while a job uses it", async () => {
  await save("used", { url: source.url });
  const misspelt = await plane.refused("PUT", "/jobs/user", { body: someJob("user", { source: "uesd" }) });
  expect(misspelt.hint).toBe('Did you mean "used"?');
  await plane.putJob(someJob("user", { source: "used" }));
  expect(await plane.ok("GET", "/connections/used")).toMatchObject({ usedBy: ["user"] });
  expect(await plane.refused("DELETE", "/connections/used")).toMatchObject({ status: 409, code: "connection-in-use" });
  await plane.putJob(someJob("user"));
  await plane.ok("DELETE", "/connections/used");
  const { items } = await plane.ok<Page<ConnectionResource>>("GET", "/connections");
  expect(items.map(({ name }) => name)).not.toContain("used");
});

test.each([
  ["a", { connector: "mysql", options: { port: 3306 } }, "options.port"],
  ["a", { connector: "mysql", options: { hots: "h" } }, "options"],
  ["a", { ulr: "mysql://u@h/d" }, "ulr"],
  ["a", { url: `mysql://u:\${env:HOME}@h/d` }, "url"],
  [".a", { url: "mysql://u@h/d" }, "name"],
])("connection %s as %j is refused at %s", async (name, body, field) => {
  expect(await plane.refused("PUT", `/connections/${name}`, { body })).toMatchObject({ field });
});

test("under another secret key a saved password is unreadable, and can be replaced", async () => {
  await save("rekeyed", { url: source.url });
  const other = await Plane.open({ secretKey: "another key, just as long" }, plane.db);
  const test = { body: { name: "rekeyed" } };
  expect(await other.refused("POST", "/connections/test", test)).toMatchObject({ code: "secret-unreadable" });
  await save("rekeyed", { url: source.url }, other);
  expect(await other.ok("POST", "/connections/test", test)).toHaveProperty("version");
  await other.close();
});
