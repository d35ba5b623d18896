import fc from "fast-check";
import { expect, test } from "vitest";
import { cellBytes } from "./batch.ts";
import { pullBatches } from "./pull.ts";

const COLUMNS = [{ name: "value", type: { kind: "text" }, nullable: true, declared: "text" }];

/** Delivers a row at a time, and none while it is paused. */
function feedOf(values) {
  const feed = {
    paused: false,
    abandoned: false,
    delivered: 0,
    pause: () => Object.assign(feed, { paused: true }),
    resume: () => Object.assign(feed, { paused: false }),
    abandon: () => Object.assign(feed, { abandoned: true }),
    async run(builder) {
      for (const value of values) {
        while (feed.paused && !feed.abandoned) await new Promise(setImmediate);
        const packet = Buffer.from(`--${value ?? ""}`);
        builder.beginRow(packet, 1, packet.length, true);
        if (value === null) builder.null();
        else builder.value(2, packet.length);
        builder.endRow();
        feed.delivered++;
      }
    },
  };
  return feed;
}

test("every value arrives once and in order, in batches within the limits", async () => {
  const limits = fc.record({ bytes: fc.integer({ min: 1, max: 40 }), rows: fc.integer({ min: 1, max: 5 }) });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.option(fc.string({ maxLength: 30 }))), limits, async (values, limit) => {
      const arrived = [];
      for await (const batch of pullBatches(COLUMNS, limit, feedOf(values))) {
        expect(batch.rows).toBeLessThanOrEqual(batch.data.length > limit.bytes ? 1 : limit.rows);
        for (let row = 0; row < batch.rows; row++) arrived.push(cellBytes(batch, row, 0)?.toString() ?? null);
      }
      expect(arrived).toEqual(values);
    }),
    { seed: 1 },
  );
});

test("a consumer that stops early has held the feed back, and abandons it", async () => {
  const feed = feedOf(Array(100).fill("a"));
  for await (const _ of pullBatches(COLUMNS, { bytes: 100, rows: 1 }, feed)) {
    for (let turn = 0; turn < 200; turn++) await new Promise(setImmediate);
    expect(feed.delivered).toBeLessThanOrEqual(2);
    break;
  }
  expect(feed.abandoned).toBe(true);
});

test("a feed that has ended is not left paused by a consumer that stops", async () => {
  const feed = feedOf(["a", "b", "c"]);
  for await (const _ of pullBatches(COLUMNS, { bytes: 100, rows: 2 }, feed)) {
    while (feed.delivered < 3) await new Promise(setImmediate);
    await new Promise(setImmediate);
    break;
  }
  expect(feed).toMatchObject({ paused: false, abandoned: false });
});
