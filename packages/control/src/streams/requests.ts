import {
  DriftlessError,
  type RequestResource,
  type StreamRequest,
  type StreamStatus,
  type Words,
  words,
} from "@driftless/spec";
import { databaseNow, type Transaction } from "../store/database.ts";
import { parseOrNull } from "../store/text.ts";

export async function requestsOf(db: Transaction, jobId: string): Promise<RequestResource[]> {
  const rows = await db.streamRequest.findMany({ where: { jobId }, orderBy: { id: "asc" } });
  return rows.map(({ id, content }) => ({ ...JSON.parse(content), id: Number(id) }));
}

/** The caller holds the job's lock. An id is a time, so that it also rises above those of a deleted job of this name. */
export async function saveRequest(tx: Transaction, jobId: string, request: StreamRequest): Promise<RequestResource> {
  const { _max } = await tx.streamRequest.aggregate({ where: { jobId }, _max: { id: true } });
  const id = Math.max((await databaseNow(tx)).getTime(), Number(_max.id ?? 0) + 1);
  await tx.streamRequest.create({ data: { jobId, id, content: JSON.stringify(request) } });
  return { ...request, id };
}

function invalidTable(message: Words, hint: Words): DriftlessError {
  return new DriftlessError({ code: "request-invalid", side: "job", field: "table", message, hint });
}

/** A request is carried out later and out of sight, so a mistyped table is refused now. */
export async function checkRequest(tx: Transaction, runId: string, { action, table }: StreamRequest): Promise<void> {
  const asListed = words(
    "Give a table as the run's stream.tables names it.",
    "请按运行的 stream.tables 中的写法给出表名。",
  );
  if (table === undefined) {
    if (action === "suspend")
      throw invalidTable(words("Say which table to suspend.", "请指明要暂停同步的表。"), asListed);
    return;
  }
  if (action === "approve") {
    throw invalidTable(
      words("An approval is for the one change that waits.", "批准只针对正在等待的那一个变更。"),
      words("Leave out the table.", "请去掉 table。"),
    );
  }
  const { status } = await tx.run.findUniqueOrThrow({ where: { id: runId }, select: { status: true } });
  const tables = parseOrNull<StreamStatus>(status)?.tables ?? [];
  if (tables.length === 0 || tables.some((it) => it.table === table)) return;
  throw invalidTable(words(`The stream has no table "${table}".`, `该同步任务中没有表“${table}”。`), asListed);
}

export function requestWords({ action, table }: StreamRequest, by: string): Words {
  if (action === "approve") return words(`${by} approved the schema change.`, `${by} 批准了表结构变更。`);
  if (action === "suspend") return words(`${by} asked to suspend ${table}.`, `${by} 请求暂停同步 ${table}。`);
  if (table === undefined) return words(`${by} asked to copy every table again.`, `${by} 请求重新复制所有表。`);
  return words(`${by} asked to copy ${table} again.`, `${by} 请求重新复制 ${table}。`);
}
