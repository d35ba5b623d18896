import { z } from "zod";
import { dirtyValueSchema } from "./dirty.ts";
import { problemSchema, wordsSchema } from "./problem.ts";

/** Every difference is counted and summarised. These bound how much of them is kept. */
export const DIFFERENCE_LIMITS = {
  perTable: 10_000,
  perComparison: 100_000,
  bytesPerTable: 16 * 1024 * 1024,
  valueBytes: 1024,
} as const;

export const verdictSchema = z.enum(["match", "mismatch", "inconclusive"]);
export type Verdict = z.infer<typeof verdictSchema>;

export const differenceKindSchema = z
  .enum(["missing", "extra", "changed"])
  .describe("missing: only the source has the row. extra: only the target has it");
export type DifferenceKind = z.infer<typeof differenceKindSchema>;

const shownValueSchema = dirtyValueSchema.omit({ column: true }).extend({
  offset: z.int().optional().describe("How many bytes are left out at the start, where the two values agree"),
});
export type ShownValue = z.infer<typeof shownValueSchema>;

/** Any string here may hold NUL characters. */
export const differenceSchema = z.object({
  table: z.string().describe("The source's table. For an extra row that none of several shards owns, the target's"),
  target: z.string(),
  key: z.record(z.string(), z.string()).describe("By the source's names. Empty for a table without a key"),
  kind: differenceKindSchema,
  columns: z
    .array(z.object({ column: z.string(), source: shownValueSchema.optional(), target: shownValueSchema.optional() }))
    .describe("Those that differ, or all of a row that one side lacks"),
  explained: z
    .enum(["dirty", "not-captured"])
    .optional()
    .describe("It is a known dirty row, or a kind of change that the job does not capture"),
  locator: z.string().describe("What a repair finds the row by"),
});
export type Difference = z.infer<typeof differenceSchema>;

export const patternSchema = z.object({
  kind: z.enum(["column", "offset", "spelling", "keys", "time-span"]),
  column: z.string(),
  message: wordsSchema,
});
/** Something that a table's differences have in common. */
export type Pattern = z.infer<typeof patternSchema>;

const countsSchema = z.object({
  rowsCompared: z.int(),
  rowsHashed: z.int().describe("Those of them that never left the databases"),
  missing: z.int(),
  extra: z.int(),
  changed: z.int(),
  explained: z.int().describe("Differences with a known cause. The three counts above and the verdict leave them out"),
  unverified: z.int().describe("Rows that could not be judged"),
  listed: z.int().describe("How many differences are kept, the explained included"),
});
export type ComparisonCounts = z.infer<typeof countsSchema>;

const judgementSchema = countsSchema.extend({
  verdict: verdictSchema.describe("A match needs every row and column judged"),
  coverage: z.number().describe("The share of the rows that are judged, from 0 to 1"),
  rowsEstimated: z.int().nullable(),
});

export const tableComparisonSchema = judgementSchema
  .extend({
    table: z.string().describe("The source's table, or the target's if several merge"),
    target: z.string(),
    done: z.boolean(),
    problems: z.array(problemSchema).describe("What is missing, or could not be compared"),
    patterns: z.array(patternSchema),
  })
  .meta({ id: "TableComparison" });
export type TableComparison = z.infer<typeof tableComparisonSchema>;

export const repairSummarySchema = z.object({
  inserted: z.int(),
  updated: z.int(),
  deleted: z.int(),
  extraKept: z.int().describe("Extra rows whose deletion was not confirmed"),
  failed: z.int().describe("Rows that the target refused, or that kept changing"),
  failures: z
    .array(z.object({ table: z.string(), key: z.record(z.string(), z.string()), message: wordsSchema }))
    .describe("The first hundred"),
});
export type RepairSummary = z.infer<typeof repairSummarySchema>;

export const comparisonSchema = judgementSchema
  .extend({
    id: z.string(),
    done: z.boolean().describe("False while it runs, or if it was cut short"),
    tables: z.array(tableComparisonSchema),
    repair: repairSummarySchema.optional().describe("What was mended before the rows were compared"),
  })
  .meta({ id: "Comparison" });
/** The report of a verification that goes row by row. */
export type Comparison = z.infer<typeof comparisonSchema>;

export const repairStepSchema = z.object({
  action: z.enum(["insert", "update", "delete", "none"]),
  sql: z.string().optional().describe("In the target's own SQL, with its semicolon"),
  note: wordsSchema.optional().describe("Why nothing is done"),
});
/** What a repair would do about one difference, given the rows as they are now. */
export type RepairStep = z.infer<typeof repairStepSchema>;
