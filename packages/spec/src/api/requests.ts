import { z } from "zod";
import { nameSchema } from "../job.ts";
import { logLevelSchema, runStateSchema } from "../run.ts";
import { pageQuerySchema } from "./paging.ts";
import { connectionInputSchema, tokenResourceSchema } from "./resources.ts";
import { historyRangeSchema, timelineKindSchema } from "./streams.ts";

export const jobQuerySchema = pageQuerySchema.extend({
  q: z.string().max(200).optional().describe("Part of the name, in any letter case"),
  lastRun: runStateSchema.optional().describe("The state of the job's latest run"),
});
export type JobQuery = z.infer<typeof jobQuerySchema>;

export const logQuerySchema = pageQuerySchema.extend({
  level: logLevelSchema.optional().describe("This level and those above it"),
});
export type LogQuery = z.infer<typeof logQuerySchema>;

export const timelineQuerySchema = pageQuerySchema.extend({ kind: timelineKindSchema.optional() });
export type TimelineQuery = z.infer<typeof timelineQuerySchema>;

export const historyQuerySchema = z.object({ range: historyRangeSchema.default("15m") });

export const connectionTestSchema = z.strictObject({
  name: z.string().optional().describe("A saved connection: the one to test, or the one whose secrets *** stands for"),
  connection: connectionInputSchema.optional(),
});
export type ConnectionTest = z.infer<typeof connectionTestSchema>;

export const tablesRequestSchema = z.strictObject({
  source: z.string().min(1).describe("A URL, or the name of a saved connection"),
  job: z.string().optional().describe("The saved job whose secrets *** stands for"),
});
export type TablesRequest = z.infer<typeof tablesRequestSchema>;

export const tokenRequestSchema = z.strictObject({ name: nameSchema });

export const newTokenSchema = tokenResourceSchema
  .extend({ token: z.string().describe("Shown only this once") })
  .meta({ id: "NewToken" });
export type NewToken = z.infer<typeof newTokenSchema>;

export const callerSchema = z
  .object({ name: z.string(), email: z.string().nullable().describe("Null for DRIFTLESS_ADMIN_TOKEN") })
  .meta({ id: "Caller" });
export type Caller = z.infer<typeof callerSchema>;

export const healthSchema = z
  .object({
    status: z.enum(["ok", "degraded", "down"]).describe("Degraded: without Redis, runs are accepted but wait"),
    database: z.boolean(),
    redis: z.boolean(),
  })
  .meta({ id: "Health" });
export type Health = z.infer<typeof healthSchema>;
