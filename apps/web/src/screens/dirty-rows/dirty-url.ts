import { dirtyReasonSchema, dirtyStateSchema } from "@driftless/spec";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import { PAGES_PASSED } from "@/ui/pager.tsx";

export const DIRTY_URL_STATE = {
  state: parseAsStringLiteral(dirtyStateSchema.options).withDefault("open"),
  q: parseAsString.withDefault("").withOptions({ history: "replace" }),
  table: parseAsString,
  column: parseAsString,
  reason: parseAsStringLiteral(dirtyReasonSchema.options),
  after: PAGES_PASSED,
};
