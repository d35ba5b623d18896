import { z } from "zod";
import { dirtyValueSchema } from "./dirty.ts";
import { problemSchema, wordsSchema } from "./problem.ts";
import { valueRulesSchema } from "./tables.ts";

export const tableListingSchema = z
  .object({
    name: z.string().describe("As a job names it"),
    view: z.boolean(),
    rows: z.int().nullable().describe("An estimate"),
    bytes: z.int().nullable(),
    key: z.array(z.string()).describe("Empty without a key"),
  })
  .meta({ id: "TableListing" });
export type TableListing = z.infer<typeof tableListingSchema>;

export const serverInfoSchema = z.object({ version: z.string(), encrypted: z.boolean() });
export type ServerInfo = z.infer<typeof serverInfoSchema>;

export const checkSchema = z
  .object({
    id: z.enum(["source", "target", "tables", "columns", "privileges", "keys", "resume", "log", "retention", "load"]),
    status: z.enum(["passed", "warning", "failed"]),
    title: wordsSchema,
    problem: problemSchema.optional(),
  })
  .meta({ id: "Check" });
export type Check = z.infer<typeof checkSchema>;

export const columnMappingSchema = z.object({
  from: z.string(),
  to: z.string(),
  sourceType: z.string(),
  targetType: z.string(),
  key: z.boolean(),
  rules: z.array(valueRulesSchema.keyof()).optional().describe("The value rules that apply to it"),
  caution: wordsSchema.optional().describe("Which values would not fit, and so become dirty rows"),
});
export type ColumnMapping = z.infer<typeof columnMappingSchema>;

export const tablePreviewSchema = z
  .object({
    from: z.string(),
    to: z.string(),
    creates: z.boolean().describe("The target table is missing and will be created"),
    rows: z.int().nullable(),
    sourceColumns: z.array(z.object({ name: z.string(), type: z.string() })).describe("Copied or not"),
    columns: z.array(columnMappingSchema),
    constants: z
      .array(z.object({ to: z.string(), targetType: z.string(), value: z.string().nullable() }))
      .describe("Constant columns, and the column of the source's name"),
    position: z
      .string()
      .nullable()
      .optional()
      .describe("Of an incremental table, as the target keeps it. Null: none yet"),
    ddl: z.array(z.string()),
    sample: z.array(z.array(dirtyValueSchema)).describe("A few source rows, where asked for"),
  })
  .meta({ id: "TablePreview" });
export type TablePreview = z.infer<typeof tablePreviewSchema>;

export const preflightReportSchema = z
  .object({ ok: z.boolean(), checks: z.array(checkSchema), tables: z.array(tablePreviewSchema) })
  .meta({ id: "PreflightReport" });
export type PreflightReport = z.infer<typeof preflightReportSchema>;
