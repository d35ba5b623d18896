import { ChangeBuilder } from "@driftless/engine";
import { mysqlDatabase } from "@driftless/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readTableMap } from "../../mysql/row-events/index.ts";
import { inflated } from "../../mysql/row-events/mariadb.ts";
import { sample } from "./random-values.ts";
import { cellsOf, Witness } from "./witness.ts";

const UNREADABLE = "log-unreadable";
const ROW = `-5, 1.5, 2e-9, '2025-01-31 08:00:00.123', '2025-01-31 08:00:00', '-1:2:3.4', 'é', '中', 'a', 'a', 'bytes', 1,
  JSON_OBJECT('a', JSON_ARRAY(1, 2.5, 3e0, 'x', DATE'2020-02-29', x'00'), 'b "', JSON_OBJECT('c', NULL), 'pad', REPEAT('p', 60))`;

/** Real events of each kind, and what becomes of other bytes in their place. */
async function recorded() {
  const witness = await Witness.of(mysqlDatabase());
  await witness.run(`CREATE TABLE t (id int PRIMARY KEY, a bigint, b decimal(20,4), c double, d datetime(3), e timestamp, f time(1),
    g varchar(9) CHARSET latin1, h char(3) CHARSET utf16, i enum('a'), k set('a'), l blob, m bit(3), j json)`);
  const definition = await witness.define();
  const events = await witness.raw(`INSERT INTO t VALUES (1, ${ROW}), (2, ${ROW});
    SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET j = JSON_SET(j, '$."b \\\\"".c', 1);
    SET binlog_row_image = MINIMAL; UPDATE t SET j = JSON_REMOVE(j, '$.a[0]'); DELETE FROM t`);
  expect(events.map(({ type }) => type)).toEqual([30, 39, 39, 32]);
  const outcome = async ({ map, type, body }) => {
    try {
      const decoder = await witness.decoders(readTableMap(map.body), definition);
      const builder = new ChangeBuilder(definition.columns);
      const refusal = decoder.reason ? decoder : decoder.decode(type, body, builder, { sequence: 0, time: 0 });
      return refusal ? "unsuited" : cellsOf(builder.finish());
    } catch (error) {
      return error.problem?.code ?? error;
    }
  };
  return { events, outcome, witness, definition };
}

test("an event that is cut short is an error, unless the cut falls between rows", async () => {
  const { events, outcome } = await recorded();
  for (const event of events) {
    const whole = await outcome(event);
    const read = [];
    for (let length = 0; length < event.body.length; length++) {
      const result = await outcome({ ...event, body: event.body.subarray(0, length) });
      if (result !== UNREADABLE) read.push(result);
    }
    expect(read).toEqual([[], whole.slice(0, whole.length / 2)]);
  }
});

test("damage to an event or its table map ends in rows, a refusal or our own error", async () => {
  const { events, outcome } = await recorded();
  const damage = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.oneof(fc.nat(255), fc.constantFrom(0, 255))), {
    maxLength: 3,
  });
  const kinds = new Set();
  for (const changes of sample(damage, 1000)) {
    const damaged = (bytes) => {
      const copy = Buffer.from(bytes);
      for (const [at, byte] of changes) copy[at % copy.length] = byte;
      return copy;
    };
    for (const event of events) {
      for (const part of [{ body: damaged(event.body) }, { map: { body: damaged(event.map.body) } }]) {
        const result = await outcome({ ...event, ...part });
        kinds.add(Array.isArray(result) ? "rows" : result);
      }
    }
  }
  expect(kinds).toEqual(new Set(["rows", "unsuited", UNREADABLE]));
});

test("a character set that the server does not know is not guessed", async () => {
  const { events, witness, definition } = await recorded();
  const columns = definition.columns.map((it) => (it.name === "g" ? { ...it, native: { charset: "latin99" } } : it));
  const { reason } = await witness.decoders(events[0].map, { ...definition, columns });
  expect(reason.en).toBe('The column "g" has the unknown character set "latin99".');
});

test("compressed bytes must give exactly the length that they state", () => {
  const stream = [0x4b, 0x4c, 0x4a, 0x06, 0x00];
  expect(String(inflated(Buffer.from([0x89, 3, ...stream])))).toBe("abc");
  for (const bytes of [[], [0x89, 2, ...stream], [0x89, 4, ...stream], [0x99, 3, ...stream], [0x89, 3, 0x4b]]) {
    expect(() => inflated(Buffer.from(bytes))).toThrow(/malformed/);
  }
});
