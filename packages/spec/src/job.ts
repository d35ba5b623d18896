import { z } from "zod";
import { cdcSettingsSchema } from "./stream.ts";

export const LIMITS = { jobBytes: 1_048_576, tables: 10_000, channels: 64, nameLength: 100 } as const;
export const DEFAULTS = {
  write: "append",
  verify: "totals",
  channels: 4,
  chunkRows: 100_000,
  dirtyWindow: "1h",
} as const;

/** Names of jobs and of saved connections. */
export const nameSchema = z
  .string()
  .min(1)
  .max(LIMITS.nameLength)
  .regex(/^(?![\s.])[^\p{Cc}/\\]*(?<!\s)$/u, "name");

const identifier = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\0]*$/, "identifier");

export const columnEntrySchema = z.union([identifier, z.strictObject({ from: identifier, to: identifier.optional() })]);
export type ColumnEntry = z.infer<typeof columnEntrySchema>;

export const tableRuleSchema = z.strictObject({
  from: identifier.describe("A table, a view, or a pattern of tables in which * stands for any text"),
  to: identifier.optional().describe("The name in the target. Each * repeats what the pattern's * matched"),
  columns: z.array(columnEntrySchema).min(1).optional().describe("The columns to copy. Left out: all"),
  where: z.string().min(1).max(65_536).optional().describe("A condition in the source's own SQL"),
});
export type TableRule = z.infer<typeof tableRuleSchema>;

export const writeModeSchema = z.enum(["append", "upsert", "overwrite"]);
export type WriteMode = z.infer<typeof writeModeSchema>;

const endpoint = z.string().min(1).max(65_536).describe("A URL, or the name of a saved connection");

/** Holds no defaults, so that a job reads back as it was written. `DEFAULTS` has them. */
export const jobSchema = z
  .strictObject({
    name: nameSchema,
    kind: z.enum(["batch", "cdc"]),
    source: endpoint,
    target: endpoint,
    tables: z
      .array(z.union([identifier, tableRuleSchema]))
      .min(1)
      .max(LIMITS.tables)
      .optional()
      .describe("Left out: every table of the source database"),
    write: writeModeSchema.optional().describe("Batch only. Left out: append"),
    cdc: cdcSettingsSchema.optional().describe("CDC only"),
    speed: z
      .strictObject({
        channels: z.int().min(1).max(LIMITS.channels).optional().describe("Chunks copied at once"),
        chunkRows: z.int().min(1).optional().describe("The most rows in a chunk"),
        bytesPerSecond: z.int().min(1).optional().describe("For the whole run"),
        rowsPerSecond: z.int().min(1).optional().describe("For the whole run"),
      })
      .optional(),
    dirty: z
      .strictObject({
        maxRows: z.int().min(0).optional(),
        maxFraction: z.number().min(0).max(1).optional().describe("Of the rows read: 0.02 is 2%"),
        window: z
          .string()
          .regex(/^[1-9]\d{0,5}[smhd]$/, "duration")
          .optional()
          .describe("CDC only: the span that the limits apply to, such as 30m. Left out: 1h"),
      })
      .optional()
      .describe("Left out: the first dirty row fails the run"),
    verify: z.enum(["none", "totals"]).optional().describe("The check after the copy. Left out: totals"),
  })
  .meta({ id: "Job" });
export type Job = z.infer<typeof jobSchema>;
