import { execFileSync } from "node:child_process";
import { type Job, parseJobText } from "@driftless/spec";
import { expect, it } from "vitest";
import { jobAsCurl, jobAsYaml } from "./job-text.ts";

const job: Job = {
  name: `it's 100% "订单" $HOME`,
  kind: "batch",
  source: "shop",
  target: "warehouse",
  tables: ["*_log", "null", { from: "a b", where: "note <> '' AND `x` LIKE '$(id)\\_%!'\nAND y = ''''" }],
};

it("writes YAML that reads back as the same job", () => {
  expect(parseJobText(jobAsYaml(job))).toEqual(job);
});

it("writes commands that hand curl the same job through a real shell", () => {
  const script = `curl() { printf '%s\\0' "$@"; }\n${jobAsCurl(job, "http://127.0.0.1:3000")}`;
  const words = execFileSync("/bin/sh", ["-c", script], { encoding: "utf8", env: { DRIFTLESS_TOKEN: "t" } }).split(
    "\0",
  );
  const after = (word: string): string => words[words.indexOf(word) + 1] ?? "";
  expect(JSON.parse(after("--data-raw"))).toEqual(job);
  expect(decodeURIComponent(after("PUT"))).toBe(`http://127.0.0.1:3000/api/v1/jobs/${job.name}`);
  expect(after("POST")).toBe(`${after("PUT")}/runs`);
  expect(after("-H")).toBe("Authorization: Bearer t");
});
