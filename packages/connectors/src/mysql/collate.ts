import type { Column } from "@driftless/engine";
import { firstRow } from "../sql/session.ts";
import { type MysqlSession, quote } from "./session.ts";

const TEXTS_AT_ONCE = 200;

/** Only the server knows what its collations take for equal. */
export async function collate(session: MysqlSession, { native }: Column, texts: readonly Buffer[]): Promise<string[]> {
  const { charset = "utf8mb4", collation = "utf8mb4_bin" } = native ?? {};
  const typed = (sql: string): string => `CONVERT(${sql} USING ${quote(charset)}) COLLATE ${quote(collation)}`;
  const pads = `${typed("'a'")} = ${typed("'a '")}`;
  const weights: string[] = [];
  for (let at = 0; at < texts.length; at += TEXTS_AT_ONCE) {
    const list = texts.slice(at, at + TEXTS_AT_ONCE).map((text) => {
      const value = `CONVERT(x'${text.toString("hex")}' USING utf8mb4)`;
      return `HEX(WEIGHT_STRING(${typed(`IF(${pads}, RTRIM(${value}), ${value})`)}))`;
    });
    weights.push(...(await firstRow(session, `SELECT ${list}`)).map(String));
  }
  return weights;
}
