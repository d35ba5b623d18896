import type { StreamHost } from "@driftless/engine";
import { DriftlessError, type Job, type StreamRequest, words } from "@driftless/spec";

export interface RequestFlags {
  approve?: boolean;
  copy?: string[];
  copyAll?: boolean;
  suspend?: string[];
}

/** Suspensions come last, so that `--copy-all --suspend t` leaves `t` suspended. */
export function requestsOf(flags: RequestFlags, job: Job): StreamHost["requests"] {
  const { approve, copy = [], copyAll, suspend = [] } = flags;
  const requests: StreamRequest[] = [
    ...(approve ? [{ action: "approve" } as const] : []),
    ...(copyAll ? [{ action: "copy" } as const] : []),
    ...copy.map((table) => ({ action: "copy", table }) as const),
    ...suspend.map((table) => ({ action: "suspend", table }) as const),
  ];
  if (requests.length > 0 && job.kind !== "cdc") {
    throw new DriftlessError({
      code: "request-invalid",
      side: "job",
      message: words(
        "--approve, --copy, --copy-all and --suspend are only for a CDC job.",
        "--approve、--copy、--copy-all 和 --suspend 只适用于 CDC 任务。",
      ),
      hint: words(
        "Leave them out. --restart copies a batch job anew.",
        "请去掉它们。批量任务可用 --restart 重新复制。",
      ),
    });
  }
  const now = Date.now();
  return requests.map((request, index) => ({ ...request, id: now + index }));
}
