import type { TestDatabase } from "@driftless/testkit";
import { beforeAll, expect, test } from "vitest";
import { Judge } from "./judge.ts";
import { RandomAlters } from "./random-alters.ts";
import { type Flavor, SCENARIOS } from "./scenarios.ts";

const STEPS = 12;

function isRefusal(error: unknown): boolean {
  return typeof (error as { sqlMessage?: unknown }).sqlMessage === "string";
}

export function testStatements(
  flavor: Flavor,
  newDatabase: () => Promise<TestDatabase>,
  seeds: readonly number[],
): void {
  let judge: Judge;
  beforeAll(async () => {
    judge = await Judge.open(await newDatabase());
    return () => judge.close();
  });

  const scenarios = SCENARIOS.map((it) => ({
    ...it,
    steps: it.steps.filter(([, , only = ""]) => flavor.startsWith(only)),
  }));
  test.each(scenarios.filter(({ steps }) => steps.length > 0))("$name", async ({ given, steps }) => {
    await judge.given(given);
    for (const [script, verdict] of steps)
      expect.soft(await judge.run(script), script).toEqual(typeof verdict === "string" ? { t: verdict } : verdict);
  });

  test("random ALTERs that are followed in place give the server's definition and rows", async () => {
    let followed = 0;
    for (const seed of seeds) {
      const random = new RandomAlters(seed);
      await judge.given(random.table());
      for (let step = 0; step < STEPS; step++) {
        const { columns = [], indexes = [] } = judge.tables.get("t") ?? {};
        const verdicts = await judge.run(random.statement(columns, indexes)).catch((error: unknown) => {
          if (!isRefusal(error)) throw error;
        });
        if (verdicts?.t === "altered") followed++;
      }
    }
    expect(followed).toBeGreaterThan((seeds.length * STEPS) / 5);
  });
}
