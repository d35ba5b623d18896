export * from "./jobs/job-runner.ts";
export * from "./jobs/memory-stores.ts";
export * from "./servers/index.ts";
