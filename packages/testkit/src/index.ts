export * from "./jobs/job-runner.ts";
export * from "./servers/index.ts";
