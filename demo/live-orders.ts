import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import mysql from "mysql2/promise";
import type { Lifetime } from "../apps/cli/src/serve/lifetime.ts";
import { report } from "../apps/cli/src/serve/terminal.ts";

const ORDERS_PER_SECOND = 4;
const AFTER_FAILURE_MS = 3000;
/** Live orders are removed once this many newer ones exist, so a demo that is left running does not grow its tables. */
const ORDERS_KEPT = 200;
const LAST_SAMPLE_ORDER = 1_150_000;

/** One transaction: a new order with its items, two earlier orders moved on, and the oldest live one removed. */
function nextOrder(): string {
  return `
    BEGIN;
    SELECT GREATEST(MAX(id), ${LAST_SAMPLE_ORDER}) + 1 INTO @id FROM orders;
    INSERT INTO order_items (order_id, line_no, product_id, quantity, unit_price)
      SELECT @id, ROW_NUMBER() OVER (ORDER BY id), id, ${randomInt(1, 4)}, price
      FROM products WHERE id >= ${randomInt(1, 590)} ORDER BY id LIMIT ${randomInt(1, 5)};
    INSERT INTO orders (id, customer_id, status, total, placed_at)
      SELECT @id, ${randomInt(1, 20_001)}, 'placed', SUM(quantity * unit_price), NOW(3)
      FROM order_items WHERE order_id = @id;
    UPDATE orders SET status = IF(id = @id - 5, 'paid', 'shipped')
      WHERE id IN (@id - 5, @id - 50) AND id > ${LAST_SAMPLE_ORDER};
    DELETE FROM order_items WHERE order_id = @id - ${ORDERS_KEPT} AND order_id > ${LAST_SAMPLE_ORDER};
    DELETE FROM orders WHERE id = @id - ${ORDERS_KEPT} AND id > ${LAST_SAMPLE_ORDER};
    COMMIT`;
}

async function placeOrders(uri: string, signal: AbortSignal, onPlaced: () => void): Promise<void> {
  // Taking the server's key on trust is safe here: it is our own, on loopback.
  const options = { uri, multipleStatements: true, allowPublicKeyRetrieval: true };
  const connection = await mysql.createConnection(options);
  // A broken connection also fails the next query, which is where it is reported.
  connection.on("error", () => {});
  try {
    while (!signal.aborted) {
      await connection.query(nextOrder());
      onPlaced();
      await sleep(randomInt(2000 / ORDERS_PER_SECOND));
    }
  } finally {
    connection.destroy();
  }
}

/** Keeps customers ordering until the demo stops. A user's change to the shop may break it, until that is undone. */
export function startLiveOrders(shopUrl: string, lifetime: Lifetime): void {
  const stop = new AbortController();
  let lastFailure = "";
  async function keepPlacing(): Promise<void> {
    while (!stop.signal.aborted) {
      await placeOrders(shopUrl, stop.signal, () => {
        lastFailure = "";
      }).catch(({ message }: Error) => {
        if (message !== lastFailure && !stop.signal.aborted) report(`Live orders are held up: ${message}`);
        lastFailure = message;
      });
      await sleep(AFTER_FAILURE_MS, undefined, { signal: stop.signal }).catch(() => {});
    }
  }
  void keepPlacing();
  // Not waited for: a user's lock may hold its query until the shop's server stops, which comes next.
  lifetime.defer(async () => stop.abort());
}
