import { z } from "zod";
import { comparisonSchema } from "../comparison.ts";
import { endpointSchema } from "../connector.ts";
import { jobSchema } from "../job.ts";
import { problemSchema, wordsSchema } from "../problem.ts";
import {
  logLevelSchema,
  progressSchema,
  runPhaseSchema,
  runStateSchema,
  totalsVerdictSchema,
  verificationSchema,
} from "../run.ts";
import { orNull } from "./or-null.ts";
import { requestResourceSchema, streamBriefSchema, streamResourceSchema } from "./streams.ts";
import { lastVerdictSchema } from "./verifications.ts";

const instant = z.iso.datetime();

/** RFC 9457, with our problem's facts as extension members. */
export const problemDocumentSchema = problemSchema
  .extend({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })
  .meta({ id: "ProblemDocument" });
export type ProblemDocument = z.infer<typeof problemDocumentSchema>;

export const connectionInputSchema = z
  .union([z.strictObject({ url: z.string() }), endpointSchema.strict()])
  .meta({ id: "ConnectionInput" });
export type ConnectionInput = z.infer<typeof connectionInputSchema>;

export const connectionResourceSchema = endpointSchema
  .extend({ name: z.string(), url: z.string(), usedBy: z.array(z.string()), updatedAt: instant })
  .meta({ id: "Connection", description: "Secrets read ***" });
export type ConnectionResource = z.infer<typeof connectionResourceSchema>;

export const runActionSchema = z.enum(["cancel", "resume"]);
export type RunAction = z.infer<typeof runActionSchema>;

export const runVerdictSchema = z.enum([...totalsVerdictSchema.options, "inconclusive"]);
export type RunVerdict = z.infer<typeof runVerdictSchema>;

export const runBriefSchema = z
  .object({
    id: z.string(),
    job: z.string(),
    jobVersion: z.int(),
    kind: jobSchema.shape.kind,
    polls: z.boolean().describe("A batch run that repeats until it is cancelled"),
    state: runStateSchema,
    phase: runPhaseSchema.nullable(),
    cancelRequested: z.boolean(),
    attempt: z.int().describe("How many times a worker has taken it"),
    actions: z.array(runActionSchema).describe("What is allowed now"),
    rowsRead: z.int(),
    rowsWritten: z.int(),
    rowsDirty: z.int(),
    rowsEstimated: z.int().nullable(),
    verdict: runVerdictSchema.nullable().describe("Of its rows if it compared them, and otherwise of its totals"),
    verificationId: z.string().nullable().describe("Its latest verification row by row"),
    error: orNull(problemSchema),
    retrying: orNull(wordsSchema).describe("Why it is in the phase retrying"),
    stream: orNull(streamBriefSchema).describe("Null for a batch run, and before a CDC run's first report"),
    createdAt: instant,
    startedAt: instant.nullable(),
    finishedAt: instant.nullable(),
    heartbeatAt: instant.nullable(),
    polledAt: instant.nullable().describe("When its last round of polling ended"),
  })
  .meta({ id: "RunBrief" });
export type RunBrief = z.infer<typeof runBriefSchema>;

export const runResourceSchema = runBriefSchema
  .extend({
    progress: orNull(progressSchema),
    verification: orNull(verificationSchema).describe("The check of totals"),
    comparison: orNull(comparisonSchema).describe("The report of its latest verification row by row"),
    stream: orNull(streamResourceSchema),
  })
  .meta({ id: "Run" });
export type RunResource = z.infer<typeof runResourceSchema>;

export const jobStateSchema = z.enum(["draft", "online", "paused", "offline"]);
export type JobState = z.infer<typeof jobStateSchema>;

export const jobActionSchema = z.enum([
  "run",
  "edit",
  "delete",
  "pause",
  "resume",
  "approve",
  "copy",
  "suspend",
  "reset",
  "verify",
  "repair",
  "replay",
]);
export type JobAction = z.infer<typeof jobActionSchema>;

export const jobResourceSchema = z
  .object({
    name: z.string(),
    state: jobStateSchema,
    version: z.int(),
    spec: jobSchema,
    actions: z.array(jobActionSchema).describe("What is allowed now"),
    lastRun: orNull(runBriefSchema),
    lastVerdict: orNull(lastVerdictSchema).describe("Of the last verification, or of a batch run's own check"),
    activeVerificationId: z.string().nullable().describe("The Verify now or the repair that is queued or running"),
    createdAt: instant,
    updatedAt: instant,
  })
  .meta({ id: "JobResource", description: "Secrets in the spec's URLs read ***" });
export type JobResource = z.infer<typeof jobResourceSchema>;

export const tablePositionSchema = z
  .object({
    table: z.string(),
    target: z.string(),
    column: z.string(),
    position: z.string().nullable().describe("Null: none, so every row is read. An instant is in UTC"),
  })
  .meta({ id: "TablePosition" });
export type TablePosition = z.infer<typeof tablePositionSchema>;

export const positionsSchema = z
  .object({
    items: z.array(tablePositionSchema).describe("As a run last reported them. Preflight reads them from the target"),
    pendingResets: z.array(requestResourceSchema).describe("Oldest first"),
  })
  .meta({ id: "Positions" });
export type Positions = z.infer<typeof positionsSchema>;

export const logLineSchema = z
  .object({
    id: z.string(),
    at: instant,
    level: logLevelSchema,
    message: z.string(),
    zh: z.string(),
    table: z.string().nullable(),
  })
  .meta({ id: "LogLine" });
export type LogLine = z.infer<typeof logLineSchema>;

export const throughputSampleSchema = z
  .object({ at: instant, rowsPerSecond: z.number(), bytesPerSecond: z.number() })
  .meta({ id: "ThroughputSample" });
export type ThroughputSample = z.infer<typeof throughputSampleSchema>;

export const tokenResourceSchema = z
  .object({ id: z.string(), name: z.string(), start: z.string(), createdAt: instant, lastUsedAt: instant.nullable() })
  .meta({ id: "Token" });
export type TokenResource = z.infer<typeof tokenResourceSchema>;
