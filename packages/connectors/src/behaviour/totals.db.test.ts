import { jobRunner, mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { items, opened, sqlStore } from "@driftless/testkit/acceptance";
import { describe, expect, test } from "vitest";
import { connectors } from "../index.ts";

const jobs = jobRunner(connectors);
const CHUNKED = { speed: { chunkRows: 10 } };

/** The real connectors, with each source session changed as a fault in it would. */
function withSource(change) {
  const open = (connector) => async (context) => {
    const source = await connector.openSource(context);
    return Object.assign(Object.create(source), change(source));
  };
  return jobRunner(connectors.map((connector) => ({ ...connector, openSource: open(connector) })));
}

const ADD_A_CENT = {
  MySQL: "CREATE TRIGGER cent BEFORE INSERT ON t FOR EACH ROW SET NEW.amount = NEW.amount + (NEW.id = 17) * 0.01",
  PostgreSQL: `CREATE FUNCTION cent() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.amount := NEW.amount + 0.01; RETURN NEW; END $$;
    CREATE TRIGGER cent BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 17) EXECUTE FUNCTION cent()`,
};

describe.each([
  ["MySQL", mysqlDatabase],
  ["PostgreSQL", postgresDatabase],
])("in %s", (engine, database) => {
  async function filled() {
    const [source, target] = [sqlStore(await opened(database())), sqlStore(await opened(database()))];
    await source.create("t", items(1, 50));
    await target.create("t", items(100, 100));
    return { source, target };
  }

  test.each(["append", "upsert", "overwrite"])("a trigger that changes one cent fails an %s", async (write) => {
    const { source, target } = await filled();
    await target.query(ADD_A_CENT[engine]);
    const run = await jobs.run(source, target, { ...CHUNKED, write });
    expect(run).toMatchObject({ state: "failed", error: { code: "totals-mismatch", side: "target" } });
    if (write === "overwrite") expect(await target.items("t")).toEqual(items(100, 100));
    else expect((await jobs.run(source, target, { ...CHUNKED, write })).state).toBe("failed");
  });

  test("a reader that skips a range cannot stay green", async () => {
    const { source, target } = await filled();
    const skipping = withSource((real) => ({
      read: (selection, range, limits) =>
        real.read(selection, range.after?.[0] === "20" ? { ...range, after: ["21"] } : range, limits),
    }));
    expect((await skipping.run(source, target, CHUNKED)).error).toMatchObject({ code: "read-unconfirmed" });
  });

  test("chunks that leave a gap cannot stay green, and do not pass for a changed source", async () => {
    const { source, target } = await filled();
    const shifted = (range) => (range.after?.[0] === "20" ? { ...range, after: ["21"] } : range);
    const gapped = withSource((real) => ({
      read: (selection, range, limits) => real.read(selection, shifted(range), limits),
      totals: (selection, range, summed) => real.totals(selection, shifted(range), summed),
    }));
    const run = await gapped.run(source, target, CHUNKED);
    expect(run).toMatchObject({ state: "failed", rowsWritten: 49, verification: { verdict: "mismatch" } });
  });

  test("a source that changes during the run is told apart from a fault", async () => {
    const { source, target } = await filled();
    const busy = withSource((real) => ({
      async *read(...given) {
        yield* real.read(...given);
        await source.query("UPDATE t SET amount = amount + 1; DELETE FROM t WHERE id = 1");
      },
    }));
    const run = await busy.run(source, target, CHUNKED);
    expect(run).toMatchObject({ state: "succeeded", verification: { verdict: "source-changed" } });
  });

  test("a row that someone deletes from the target during the run is a mismatch", async () => {
    const { source, target } = await filled();
    const meddled = withSource((real) => ({
      async *read(...given) {
        yield* real.read(...given);
        if (given[1].upTo === null) await target.query("DELETE FROM t WHERE id = 5");
      },
    }));
    const run = await meddled.run(source, target, { speed: { chunkRows: 10, channels: 1 } });
    expect(run.error).toMatchObject({
      code: "totals-mismatch",
      found: expect.stringContaining("COUNT(*) = 50"),
      needed: expect.stringContaining("COUNT(*) = 51"),
    });
  });

  test("verify: none reports no verdict", async () => {
    const { source, target } = await filled();
    expect((await jobs.copy(source, target, { verify: "none" })).verification).toBeUndefined();
  });
});

test("a trigger that swallows a row fails the chunk, even with verify: none", async () => {
  const [source, target] = [sqlStore(await opened(mysqlDatabase())), sqlStore(await opened(postgresDatabase()))];
  await source.create("t", items(1, 5));
  await target.create("t", []);
  await target.query(`CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
    CREATE TRIGGER swallow BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 3) EXECUTE FUNCTION swallow()`);
  expect((await jobs.run(source, target, { verify: "none" })).error).toMatchObject({ code: "rows-lost" });
  expect(await target.items("t")).toEqual([]);
});
