import type { TestDatabase } from "@driftless/testkit";

/** Every awkward kind of table: unique values, two levels of cascade, a key that a cascade changes, a tree, and no key. */
export const AWKWARD_SCHEMA = `
  CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20) UNIQUE, n INT NOT NULL DEFAULT 7);
  CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, n INT,
    FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE items (order_id INT, line INT, n INT, PRIMARY KEY (order_id, line),
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE notes (order_id INT, n INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE SET NULL ON UPDATE SET NULL);
  CREATE TABLE tree (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE);
  CREATE TABLE bag (a INT, b VARCHAR(5));
  CREATE TABLE names (k VARCHAR(5) PRIMARY KEY, n INT)`;
export const AWKWARD_TABLES = ["users", "orders", "items", "notes", "tree", "bag", "names"];

/** Duplicate keys, missing parents and cascades that go too deep or collide. */
const REFUSED = [1062, 1451, 1452, 1761, 3008];

export function seededRandom(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state >>> 8) % below;
  };
}

/** Gives a function that runs so many random statements. Few values are in play, so keys keep coming back. */
export function awkwardWriter(
  source: TestDatabase,
  seed: number,
): (count: number, onlyInserts?: boolean) => Promise<void> {
  const random = seededRandom(seed);
  const id = (): number => random(12);
  const name = (): string => `'${"aAbBéEcd"[random(8)]}'`;
  const inserts = [
    () => `INSERT INTO users (id, email) VALUES (${id()}, 'u${random(20)}')`,
    () => `INSERT INTO orders VALUES (${id()}, ${id()}, ${id()})`,
    () => `INSERT INTO items VALUES (${id()}, ${random(3)}, ${id()})`,
    () => `INSERT INTO notes VALUES (${id()}, ${random(2)})`,
    () => `INSERT INTO tree VALUES (${id()}, ${random(3) ? id() : "NULL"})`,
    () => `INSERT INTO bag VALUES (${random(3) || "NULL"}, ${name()})`,
    () => `INSERT INTO names VALUES (${name()}, ${id()})`,
  ];
  const others = [
    () => `UPDATE users SET email = 'u${random(20)}' WHERE id = ${id()}`,
    () => `UPDATE users SET id = ${id()} WHERE id = ${id()}`,
    () => `DELETE FROM users WHERE id = ${id()}`,
    () => `REPLACE INTO users VALUES (${id()}, 'u${random(20)}', ${id()})`,
    () => `UPDATE orders SET user_id = ${id()} WHERE id = ${id()}`,
    () => `UPDATE orders SET id = ${id()} WHERE id = ${id()}`,
    () => `UPDATE orders SET n = n + 1 WHERE id < ${id()}`,
    () => `DELETE FROM orders WHERE id IN (${id()}, ${id()})`,
    () => `UPDATE items SET line = ${random(3)} WHERE order_id = ${id()} LIMIT 1`,
    () => `UPDATE items SET n = n + 1 WHERE order_id = ${id()}`,
    () => `DELETE FROM tree WHERE id = ${id()}`,
    () => `UPDATE bag SET a = ${random(3)} WHERE b = ${name()} LIMIT 2`,
    () => `DELETE FROM bag WHERE b = ${name()} LIMIT 1`,
    () => `UPDATE names SET k = ${name()} WHERE k = ${name()}`,
    () => `DELETE FROM names WHERE k = ${name()}`,
  ];
  return async (count, onlyInserts) => {
    for (let done = 0; done < count; done++) {
      const choices = onlyInserts || random(5) < 3 ? inserts : others;
      await source.query(choices[random(choices.length)]?.() as string).catch((error: { errno: number }) => {
        if (!REFUSED.includes(error.errno)) throw error;
      });
    }
  };
}
