import { setTimeout as sleep } from "node:timers/promises";
import { DriftlessError, type Job, type JobResource, type ProblemDocument, type RunBrief } from "@driftless/spec";

/** Calls the public REST API, as any script would. */
export type Api = <Reply>(method: "GET" | "PUT" | "POST", path: string, body?: unknown) => Promise<Reply>;

export function restApi(url: string, token: string): Api {
  return async <Reply>(method: string, path: string, body?: unknown): Promise<Reply> => {
    const headers = { authorization: `Bearer ${token}`, ...(body ? { "content-type": "application/json" } : {}) };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new DriftlessError((await response.json()) as ProblemDocument);
    return (await response.json()) as Reply;
  };
}

/** Saves the job, runs it, and gives the finished run. */
export async function runJob(api: Api, job: Job, onProgress: (run: RunBrief) => void): Promise<RunBrief> {
  const { lastRun } = await api<JobResource>("PUT", `/jobs/${job.name}`, job);
  // A demo that was stopped midway left a run, which a worker has taken up again.
  if (lastRun && !lastRun.finishedAt) {
    if (lastRun.actions.includes("cancel")) await api("POST", `/runs/${lastRun.id}/cancel`);
    await follow(api, lastRun.id, () => {});
  }
  const { id } = await api<RunBrief>("POST", `/jobs/${job.name}/runs`);
  return follow(api, id, onProgress);
}

/** Saves the job and starts it, unless it is running already or a user has paused it. */
export async function startStream(api: Api, job: Job): Promise<void> {
  const { actions } = await api<JobResource>("PUT", `/jobs/${job.name}`, job);
  if (actions.includes("run")) await api("POST", `/jobs/${job.name}/runs`);
}

async function follow(api: Api, id: string, onProgress: (run: RunBrief) => void): Promise<RunBrief> {
  for (;;) {
    const run = await api<RunBrief>("GET", `/runs/${id}`);
    if (run.finishedAt) return run;
    onProgress(run);
    await sleep(500);
  }
}
