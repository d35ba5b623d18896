import type { MysqlSession } from "../session.ts";

/** Those of the named global variables that the server has. */
export async function globalVariables(session: MysqlSession, names: readonly string[]): Promise<Map<string, string>> {
  const list = names.map((name) => `'${name}'`).join(", ");
  const { rows } = await session.query(`SHOW GLOBAL VARIABLES WHERE Variable_name IN (${list})`);
  return new Map(rows.map(([name, value]) => [name as string, value ?? ""]));
}

export interface Retention {
  /** How long a file is kept after its last write. Infinite if age purges none. */
  seconds: number;
  /** Files are also purged when together they are too large. */
  bySize: boolean;
}

export async function retentionOf(session: MysqlSession): Promise<Retention> {
  const variables = await globalVariables(session, [
    "binlog_expire_logs_seconds",
    "expire_logs_days",
    "binlog_expire_logs_auto_purge",
    "max_binlog_total_size",
    "binlog_space_limit",
  ]);
  const number = (name: string): number => Number(variables.get(name) ?? 0);
  const seconds = number("binlog_expire_logs_seconds") || number("expire_logs_days") * 86_400;
  const expires = seconds > 0 && variables.get("binlog_expire_logs_auto_purge") !== "OFF";
  return {
    seconds: expires ? seconds : Number.POSITIVE_INFINITY,
    bySize: number("max_binlog_total_size") + number("binlog_space_limit") > 0,
  };
}
