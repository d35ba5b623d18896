import { join } from "node:path";
import { generatePassword } from "@driftless/servers";
import type { DirtyRowResource, JobResource, Page } from "@driftless/spec";
import { descendantsOf, stillAlive, testUsers, waitFor } from "@driftless/testkit";
import { expect, onTestFinished, test } from "vitest";
import { restApi } from "./api.ts";

test.each(testUsers())(
  "as $kind, the demo recovers from kill -9 amid a job, runs its jobs, and leaves no process",
  { timeout: 600_000 },
  async ({ create }) => {
    const user = await create();
    onTestFinished(() => user.remove());
    const token = generatePassword(32);
    const command = ["--import", "tsx", "demo/main.ts", "--port", "0", "--data-dir", join(user.home, "demo")];

    const first = user.node(command, { DRIFTLESS_ADMIN_TOKEN: token });
    await Promise.race([
      waitFor(() => first.output().includes("job refunds-for-finance"), "the second job", { timeoutMs: 300_000 }),
      first.exited.then(() => Promise.reject(new Error(first.output()))),
    ]);
    const orphans = await descendantsOf(first.pid);
    process.kill(first.pid, "SIGKILL");

    const second = user.node(command, { DRIFTLESS_ADMIN_TOKEN: token });
    const { Address = "", Password } = await second.announced();
    expect(Password).toMatch(/^\w+$/);
    expect(await stillAlive(orphans)).toEqual([]);

    const api = restApi(Address, token);
    const { items: jobs } = await api<Page<JobResource>>("GET", "/jobs");
    const runs = Object.fromEntries(jobs.map(({ name, lastRun }) => [name, lastRun]));
    expect(runs).toMatchObject({
      "shop-to-warehouse": { state: "succeeded", rowsWritten: 557_603, rowsDirty: 0 },
      "refunds-for-finance": { state: "succeeded", rowsDirty: 0 },
      "customers-to-crm": { state: "succeeded", rowsWritten: 19_983, rowsDirty: 17 },
    });
    const dirty = await api<Page<DirtyRowResource>>("GET", `/runs/${runs["customers-to-crm"]?.id}/dirty-rows`);
    expect(new Set(dirty.items.map(({ reason }) => reason))).toEqual(
      new Set(["too-long", "out-of-range", "not-convertible", "null-not-allowed", "key-conflict"]),
    );

    const children = await descendantsOf(second.pid);
    process.kill(-second.pid, "SIGINT");
    expect(await second.exited).toBe("exit code 0");
    await waitFor(async () => (await stillAlive(children)).length === 0, "every process to end", { timeoutMs: 2000 });
  },
);
