import { expect, test } from "vitest";
import { settingsFromEnv } from "./settings.ts";

const env = { DATABASE_URL: "postgres://u@h/d", REDIS_URL: "redis://h", DRIFTLESS_SECRET_KEY: "key" };

test("an empty optional setting counts as unset", () => {
  const settings = settingsFromEnv({ ...env, DRIFTLESS_ADMIN_TOKEN: "", DRIFTLESS_URL: "" });
  expect(settings).toEqual({ databaseUrl: env.DATABASE_URL, redisUrl: env.REDIS_URL, secretKey: "key" });
});

test.each([
  ["DATABASE_URL", undefined],
  ["DATABASE_URL", "mysql://u:hunter2@h/d"],
  ["REDIS_URL", "redis://:hunter2/x@h:port"],
  ["DRIFTLESS_URL", "driftless.example.com"],
])("%s=%s is refused by name, and not repeated", (name, value) => {
  expect(() => settingsFromEnv({ ...env, [name]: value })).toThrow(
    new RegExp(`^${name} is not set, or is not valid\\.$`),
  );
});
