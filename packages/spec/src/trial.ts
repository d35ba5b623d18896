import { z } from "zod";
import { dirtyRowSchema, dirtyValueSchema } from "./dirty.ts";
import { checkSchema } from "./preflight.ts";
import { ruleUsesSchema } from "./run.ts";

export const TRIAL = { rows: 5000, mostRows: 100_000, tables: 50, shownRows: 5, shownDirtyRows: 20 } as const;

export const tableTrialSchema = z
  .object({
    table: z.string(),
    target: z.string(),
    rowsRead: z.int(),
    rowsDirty: z.int(),
    rowsEstimated: z.int().nullable().describe("That a run would read"),
    ruleUses: ruleUsesSchema,
    sample: z.array(z.array(dirtyValueSchema)).describe("The first rows as converted, under the target's names"),
    dirty: z.array(dirtyRowSchema).describe("The first of the would-be dirty rows"),
  })
  .meta({ id: "TableTrial" });
export type TableTrial = z.infer<typeof tableTrialSchema>;

export const trialReportSchema = z
  .object({
    ok: z.boolean().describe("Preflight passed and the sample was tried. Dirty rows do not make it false"),
    checks: z.array(checkSchema),
    tables: z.array(tableTrialSchema).describe("The first 50"),
    rowsRead: z.int(),
    rowsDirty: z.int(),
    rowsPerSecond: z.number().describe("Of one channel, without the job's limits"),
    estimate: z
      .object({
        rows: z.int(),
        rowsDirty: z.int(),
        seconds: z.number().describe("At that rate, within the job's limits"),
      })
      .nullable()
      .describe("For the whole run. Null if some table's size is unknown"),
  })
  .meta({ id: "TrialReport" });
export type TrialReport = z.infer<typeof trialReportSchema>;
