import {
  startMysql,
  startPostgres,
  startProduct,
  type TestDatabase,
  type TestProduct,
  type TestSqlServer,
} from "@driftless/testkit";
import { type BrowserContextOptions, test as base, expect } from "@playwright/test";

type StorageState = BrowserContextOptions["storageState"];

/** Started once, and shared by the tests that follow: give jobs and connections names of their own. */
interface WorkerFixtures {
  /** `driftless serve`, with its `url`, the administrator's `email`, `password` and `token`, and `api()`. */
  product: TestProduct;
  mysqlServer: TestSqlServer;
  postgresServer: TestSqlServer;
  administratorSession: StorageState;
}

interface TestFixtures {
  /** `page` starts signed in, unless a test says `test.use({ signedIn: false })`. */
  signedIn: boolean;
  /** A fresh, empty database. */
  mysql: TestDatabase;
  /** A fresh, empty database. */
  postgres: TestDatabase;
}

/** A first run installs the server programs. */
const ONCE = { scope: "worker", timeout: 300_000 } as const;

function running<T extends { stop(): Promise<void> }>(start: () => Promise<T>) {
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
  return async ({}: object, use: (value: T) => Promise<void>): Promise<void> => {
    const started = await start();
    await use(started);
    await started.stop();
  };
}

async function useDatabase(server: TestSqlServer, use: (database: TestDatabase) => Promise<void>): Promise<void> {
  const database = await server.createDatabase();
  await use(database);
  await database.close();
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  product: [running(startProduct), ONCE],
  mysqlServer: [running(() => startMysql({ args: ["--default-time-zone=+08:00"] })), ONCE],
  postgresServer: [running(() => startPostgres({ settings: { timezone: "America/New_York" } })), ONCE],

  // Signed in once, because sign-in is rate limited.
  administratorSession: [
    async ({ playwright, product }, use) => {
      const { url, email, password } = product;
      const client = await playwright.request.newContext();
      const reply = await client.post(`${url}/api/auth/sign-in/email`, {
        data: { email, password },
        headers: { origin: url },
      });
      await expect(reply).toBeOK();
      await use(await client.storageState());
      await client.dispose();
    },
    ONCE,
  ],

  signedIn: [true, { option: true }],
  baseURL: ({ product }, use) => use(product.url),
  storageState: ({ signedIn, administratorSession }, use) => use(signedIn ? administratorSession : undefined),
  mysql: ({ mysqlServer }, use) => useDatabase(mysqlServer, use),
  postgres: ({ postgresServer }, use) => useDatabase(postgresServer, use),
});

export { expect };
