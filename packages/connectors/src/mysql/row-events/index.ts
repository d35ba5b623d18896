import type { MysqlSession, ServerFacts } from "../session.ts";
import { Charsets } from "./charsets.ts";
import type { DecoderFactory } from "./contract.ts";
import { TableDecoder } from "./decoder.ts";
import { planColumns } from "./plan.ts";

export { applyEdit } from "./json-edit.ts";
export { readTableMap } from "./table-map.ts";

/** Keep one for as long as the session: it remembers the server's character sets. */
export function decoderFactory(session: MysqlSession, facts: ServerFacts): DecoderFactory {
  const charsets = new Charsets(session, facts);
  return async (map, definition) => {
    const plans = await planColumns(map, definition, charsets, facts);
    return "reason" in plans ? plans : new TableDecoder(plans, definition, facts.mariadb);
  };
}
