import { rootCertificates } from "node:tls";
import { testConnection } from "@driftless/engine";
import { parseEndpoint } from "@driftless/spec";
import { jobRunner, postgresDatabase, startMysql, startPostgres, type TestSqlServer } from "@driftless/testkit";
import { items, opened, sqlStore } from "@driftless/testkit/acceptance";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectors } from "../index.ts";

const descriptors = connectors.map(({ descriptor }) => descriptor);
const withOptions = (url, host, options) => `${url.replace("127.0.0.1", host)}?${new URLSearchParams(options)}`;
const outcomeOf = (url) =>
  testConnection(parseEndpoint(url, descriptors, "source"), connectors).then(
    ({ encrypted }) => (encrypted ? "encrypted" : "clear"),
    ({ problem }) => problem.code,
  );

describe.each([
  ["MySQL", startMysql],
  ["PostgreSQL", startPostgres],
])("%s with a certificate for localhost", (_, start) => {
  let server: TestSqlServer;
  beforeAll(async () => {
    server = await start({ tls: true });
  });
  afterAll(() => server?.stop());

  test.each([
    ["disable", "no", "localhost", "clear"],
    ["prefer", "no", "localhost", "encrypted"],
    ["require", "no", "localhost", "encrypted"],
    ["require", "another", "localhost", "tls-failed"],
    ["verify-ca", "no", "localhost", "tls-failed"],
    ["verify-ca", "its", "127.0.0.1", "encrypted"],
    ["verify-full", "its", "127.0.0.1", "tls-failed"],
    ["verify-full", "another", "localhost", "tls-failed"],
    ["verify-full", "its", "localhost", "encrypted"],
  ])("tls=%s with %s authority at %s: %s", async (tls, authority, host, expected) => {
    const { url } = await opened(server.createDatabase());
    const tlsCa = { no: "", its: server.caPem, another: rootCertificates[0] }[authority];
    expect(await outcomeOf(withOptions(url, host, { tls, tlsCa }))).toBe(expected);
  });

  test("rows are read and written over TLS", async () => {
    const [source, target] = [await opened(server.createDatabase()), await opened(server.createDatabase())];
    const rows = items(1, 5000, "long ".repeat(100));
    await sqlStore(source).create("t", rows);
    const secured = ({ url }) => withOptions(url, "localhost", { tls: "verify-full", tlsCa: server.caPem });
    await jobRunner(connectors).copy(secured(source), secured(target));
    expect(await sqlStore(target).items("t")).toEqual(rows);
  });
});

test("a server without TLS is used in the clear only if the job allows it", async () => {
  const { url } = await opened(postgresDatabase());
  expect([await outcomeOf(url), await outcomeOf(`${url}?sslmode=require`)]).toEqual(["clear", "tls-failed"]);
});
