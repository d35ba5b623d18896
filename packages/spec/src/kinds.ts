import type { Job } from "./job.ts";
import { type Words, words } from "./problem.ts";
import { type ExplainedIssue, fieldName, type Path } from "./schema-issues.ts";
import { isPattern } from "./table-pattern.ts";
import { tableRules } from "./tables.ts";

const BATCH_KEYS = ["incremental", "poll", "values", "schemaChanges", "maxShrink", "sql"] as const;
const BATCH_TABLE_KEYS = ["where", "query", "match", "splitBy", "incremental"] as const;

const CDC_HINTS: Record<string, Words> = {
  write: words(
    "Remove it. To replace rows that the target already has, set cdc.existingRows: replace.",
    "请删去它。如需替换目标中已有的数据，请设置 cdc.existingRows: replace。",
  ),
  where: words("Remove it: the source cannot filter its log.", "请删去它：源端无法过滤日志。"),
  schemaChanges: words("Set cdc.schemaChanges instead.", "请改为设置 cdc.schemaChanges。"),
};

function batchKeysIn(job: Job): Path[] {
  return [
    ...(["write", ...BATCH_KEYS] as const).flatMap((key) => (job[key] === undefined ? [] : [[key]])),
    ...tableRules(job).flatMap((rule, index) => [
      ...BATCH_TABLE_KEYS.flatMap((key) => (rule[key] === undefined ? [] : [["tables", index, key]])),
      ...(rule.columns ?? []).flatMap((column, at) =>
        Object.keys(typeof column === "string" ? {} : column)
          .filter((key) => key !== "from" && key !== "to")
          .map((key) => ["tables", index, "columns", at, key]),
      ),
    ]),
  ];
}

/** A key that the job's kind would ignore. */
export function misplacedKeyIn(job: Job): ExplainedIssue | undefined {
  const { kind, cdc, dirty } = job;
  const path = kind === "cdc" ? batchKeysIn(job)[0] : cdc ? ["cdc"] : dirty?.window ? ["dirty", "window"] : undefined;
  if (!path) return undefined;
  const other = kind === "cdc" ? "batch" : "cdc";
  return {
    path,
    message: words(`A ${kind} job has no ${fieldName(path)}.`, `${kind} 任务没有 ${fieldName(path)}。`),
    hint:
      CDC_HINTS[String(path.at(-1))] ?? words(`Remove it, or set kind: ${other}.`, `请删去它，或设置 kind: ${other}。`),
  };
}

/** Keys that cannot go together. */
export function conflictIn(job: Job): ExplainedIssue | undefined {
  const { write = "append", poll, maxShrink, shards = {}, cdc } = job;
  const rules = tableRules(job);
  const issue = (path: Path, message: Words, hint: Words): ExplainedIssue => ({ path, message, hint });
  for (const [index, rule] of rules.entries()) {
    const incremental = rule.incremental ?? job.incremental;
    const path = rule.incremental ? ["tables", index, "incremental"] : ["incremental"];
    if (rule.query && isPattern(rule.from)) {
      const message = words("With a query, from is a name and no pattern.", "使用 query 时，from 是名称而不是通配符。");
      return issue(["tables", index, "from"], message, words("Give the rows a plain name.", "请使用普通名称。"));
    }
    if (incremental && write === "overwrite") {
      const message = words("An overwrite would keep only the new rows.", "覆盖写入只会保留新增的行。");
      return issue(path, message, words("Set write: upsert or append.", "请设置 write: upsert 或 append。"));
    }
    if (typeof incremental === "object" && incremental.lookBack && write !== "upsert") {
      const message = words(
        "A look-back reads rows again, and an append would double them.",
        "回看会重复读取，追加将导致数据重复。",
      );
      return issue([...path, "lookBack"], message, words("Set write: upsert.", "请设置 write: upsert。"));
    }
    if (poll && !incremental) {
      const message = words(
        `Polling would copy "${rule.from}" whole each time.`,
        `轮询每次都会完整复制“${rule.from}”。`,
      );
      return issue(["poll"], message, words("Set incremental for every table.", "请为每张表设置 incremental。"));
    }
  }
  if (maxShrink !== undefined && write !== "overwrite") {
    const message = words("Only an overwrite can shrink a table.", "只有覆盖写入才会使表变小。");
    return issue(
      ["maxShrink"],
      message,
      words("Remove it, or set write: overwrite.", "请删去它，或设置 write: overwrite。"),
    );
  }
  if (Object.keys(shards).length > 0 && typeof cdc?.start === "object" && !("timestamp" in cdc.start)) {
    const message = words(
      "A position belongs to one server, and the job has several.",
      "位点只属于一台服务器，而该任务有多台。",
    );
    return issue(["cdc", "start"], message, words("Start at a timestamp instead.", "请改为从某个时间点开始。"));
  }
  return undefined;
}
