import { type Job, jobSchema } from "@driftless/spec";
import { quote } from "shlex";
import { stringify } from "yaml";

/** Keys in the order of the manual, whatever order they were set or stored in. */
function ordered(job: Job): Job {
  return jobSchema.safeParse(job).data ?? job;
}

export function jobAsYaml(job: Job): string {
  return stringify(ordered(job), { lineWidth: 0 });
}

/** Two commands for a POSIX shell: one saves the job, the other starts a run. */
export function jobAsCurl(job: Job, origin: string): string {
  const url = `${origin}/api/v1/jobs/${encodeURIComponent(job.name)}`;
  const token = '-H "Authorization: Bearer $DRIFTLESS_TOKEN"';
  const body = quote(JSON.stringify(ordered(job), null, 2));
  const save = [
    `curl --fail-with-body -X PUT ${quote(url)}`,
    token,
    "-H 'Content-Type: application/json'",
    `--data-raw ${body}`,
  ];
  const run = [`curl --fail-with-body -X POST ${quote(`${url}/runs`)}`, token];
  return [save, run].map((lines) => lines.join(" \\\n  ")).join(" &&\n");
}
