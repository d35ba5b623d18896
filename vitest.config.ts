import { defineConfig } from "vitest/config";

export default defineConfig({
  ssr: { resolve: { conditions: ["driftless-source"] } },
  test: { include: ["{apps,packages}/*/src/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 120_000 },
});
