import type { Job } from "./job.ts";
import { type Words, words } from "./problem.ts";
import { type ExplainedIssue, fieldName, type Path } from "./schema-issues.ts";

/** A key that the job's kind would ignore. */
export function misplacedKeyIn({ kind, write, cdc, dirty, tables = [] }: Job): ExplainedIssue | undefined {
  const misplaced = (path: Path, hint: Words): ExplainedIssue => ({
    path,
    message: words(`A ${kind} job has no ${fieldName(path)}.`, `${kind} 任务没有 ${fieldName(path)}。`),
    hint,
  });
  if (kind === "batch") {
    const path = cdc ? ["cdc"] : dirty?.window ? ["dirty", "window"] : undefined;
    return path && misplaced(path, words("Remove it, or set kind: cdc.", "请删去它，或设置 kind: cdc。"));
  }
  if (write) {
    return misplaced(
      ["write"],
      words(
        "Remove it. To replace rows that the target already has, set cdc.existingRows: replace.",
        "请删去它。如需替换目标中已有的数据，请设置 cdc.existingRows: replace。",
      ),
    );
  }
  const filtered = tables.findIndex((entry) => typeof entry !== "string" && entry.where);
  if (filtered < 0) return undefined;
  return misplaced(
    ["tables", filtered, "where"],
    words("Remove it: the source cannot filter its log.", "请删去它：源端无法过滤日志。"),
  );
}
