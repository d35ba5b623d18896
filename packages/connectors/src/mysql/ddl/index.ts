export { defineTable } from "./define-table.ts";
export { statementReader } from "./statement-reader.ts";
