-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "JobState" AS ENUM ('draft', 'online', 'paused', 'offline');

-- CreateEnum
CREATE TYPE "JobKind" AS ENUM ('batch', 'cdc', 'verify');

-- CreateEnum
CREATE TYPE "RunState" AS ENUM ('queued', 'running', 'succeeded', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "TaskKind" AS ENUM ('batch', 'stream');

-- CreateEnum
CREATE TYPE "TaskState" AS ENUM ('ready', 'leased', 'done');

-- CreateEnum
CREATE TYPE "LogLevel" AS ENUM ('info', 'warn', 'error');

-- CreateEnum
CREATE TYPE "DirtyState" AS ENUM ('open', 'superseded', 'replayed', 'dismissed');

-- CreateTable
CREATE TABLE "Connection" (
    "name" TEXT NOT NULL,
    "shown" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Connection_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "ConnectionUse" (
    "jobId" UUID NOT NULL,
    "name" TEXT NOT NULL,

    CONSTRAINT "ConnectionUse_pkey" PRIMARY KEY ("jobId","name")
);

-- CreateTable
CREATE TABLE "Job" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "state" "JobState" NOT NULL,
    "kind" "JobKind" NOT NULL,
    "incremental" BOOLEAN NOT NULL,
    "polls" BOOLEAN NOT NULL,
    "version" INTEGER NOT NULL,
    "lastRunId" UUID,
    "sideRunId" UUID,
    "lastVerdict" TEXT,
    "replayUntil" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "JobVersion" (
    "jobId" UUID NOT NULL,
    "version" INTEGER NOT NULL,
    "spec" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "author" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "JobVersion_pkey" PRIMARY KEY ("jobId","version")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" UUID NOT NULL,
    "jobId" UUID NOT NULL,
    "number" INTEGER,
    "jobVersion" INTEGER NOT NULL,
    "kind" "JobKind" NOT NULL,
    "polls" BOOLEAN NOT NULL,
    "repairs" BOOLEAN NOT NULL DEFAULT false,
    "state" "RunState" NOT NULL DEFAULT 'queued',
    "phase" TEXT,
    "cancelRequested" BOOLEAN NOT NULL DEFAULT false,
    "restartRequested" BOOLEAN NOT NULL DEFAULT false,
    "attempt" INTEGER NOT NULL DEFAULT 0,
    "rowsRead" BIGINT NOT NULL DEFAULT 0,
    "rowsWritten" BIGINT NOT NULL DEFAULT 0,
    "rowsDirty" BIGINT NOT NULL DEFAULT 0,
    "rowsEstimated" BIGINT,
    "verdict" TEXT,
    "comparisonId" UUID,
    "progress" TEXT,
    "verification" TEXT,
    "error" TEXT,
    "positions" TEXT,
    "polledAt" TIMESTAMPTZ(3),
    "warning" TEXT,
    "status" TEXT,
    "statusDigest" TEXT,
    "statusAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" TIMESTAMPTZ(3),
    "finishedAt" TIMESTAMPTZ(3),
    "heartbeatAt" TIMESTAMPTZ(3),

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Task" (
    "id" UUID NOT NULL,
    "runId" UUID NOT NULL,
    "kind" "TaskKind" NOT NULL,
    "pool" TEXT NOT NULL,
    "state" "TaskState" NOT NULL DEFAULT 'ready',
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "worker" TEXT,
    "leaseUntil" TIMESTAMPTZ(3),
    "notBefore" TIMESTAMPTZ(3),
    "crashes" INTEGER NOT NULL DEFAULT 0,
    "chunksDone" INTEGER NOT NULL DEFAULT 0,
    "compared" BIGINT NOT NULL DEFAULT 0,
    "position" TEXT,

    CONSTRAINT "Task_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LogLine" (
    "id" BIGSERIAL NOT NULL,
    "runId" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "level" "LogLevel" NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "LogLine_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ThroughputSample" (
    "runId" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "rowsPerSecond" DOUBLE PRECISION NOT NULL,
    "bytesPerSecond" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "ThroughputSample_pkey" PRIMARY KEY ("runId","at")
);

-- CreateTable
CREATE TABLE "DirtyGroup" (
    "id" BIGSERIAL NOT NULL,
    "jobId" UUID NOT NULL,
    "scope" UUID NOT NULL,
    "stream" BOOLEAN NOT NULL,
    "reread" BOOLEAN NOT NULL DEFAULT false,
    "table" TEXT NOT NULL,
    "column" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "open" BIGINT NOT NULL DEFAULT 0,
    "superseded" BIGINT NOT NULL DEFAULT 0,
    "replayed" BIGINT NOT NULL DEFAULT 0,
    "dismissed" BIGINT NOT NULL DEFAULT 0,
    "notStored" BIGINT NOT NULL DEFAULT 0,
    "expired" BIGINT NOT NULL DEFAULT 0,
    "bytes" BIGINT NOT NULL DEFAULT 0,

    CONSTRAINT "DirtyGroup_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DirtyRow" (
    "id" BIGSERIAL NOT NULL,
    "jobId" UUID NOT NULL,
    "groupId" BIGINT NOT NULL,
    "owner" TEXT NOT NULL,
    "table" TEXT NOT NULL,
    "chunk" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "state" "DirtyState" NOT NULL DEFAULT 'open',
    "digest" UUID NOT NULL,
    "key" TEXT,
    "search" TEXT NOT NULL,
    "content" TEXT NOT NULL,
    "valuesDropped" BOOLEAN NOT NULL DEFAULT false,
    "edits" TEXT,
    "replay" TEXT,
    "foundAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" TIMESTAMPTZ(3),

    CONSTRAINT "DirtyRow_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DirtyOverflow" (
    "jobId" UUID NOT NULL,
    "owner" TEXT NOT NULL,
    "table" TEXT NOT NULL,
    "chunk" INTEGER NOT NULL,
    "next" INTEGER NOT NULL,
    "counts" TEXT NOT NULL,

    CONSTRAINT "DirtyOverflow_pkey" PRIMARY KEY ("jobId","owner","table","chunk")
);

-- CreateTable
CREATE TABLE "DirtyDecision" (
    "id" BIGSERIAL NOT NULL,
    "jobId" UUID NOT NULL,
    "scope" UUID NOT NULL,
    "hash" BYTEA NOT NULL,
    "dismissed" BOOLEAN NOT NULL,
    "edits" TEXT,

    CONSTRAINT "DirtyDecision_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Comparison" (
    "id" UUID NOT NULL,
    "serial" BIGSERIAL NOT NULL,
    "jobId" UUID NOT NULL,
    "jobVersion" INTEGER NOT NULL,
    "runId" UUID NOT NULL,
    "basis" TEXT NOT NULL,
    "trigger" TEXT NOT NULL,
    "startedBy" TEXT,
    "repair" TEXT,
    "state" "RunState" NOT NULL DEFAULT 'running',
    "error" TEXT,
    "report" TEXT,
    "digest" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ(3),
    "judgedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Comparison_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ComparisonPart" (
    "comparisonId" UUID NOT NULL,
    "part" TEXT NOT NULL,
    "state" TEXT NOT NULL,

    CONSTRAINT "ComparisonPart_pkey" PRIMARY KEY ("comparisonId","part")
);

-- CreateTable
CREATE TABLE "Difference" (
    "comparisonId" UUID NOT NULL,
    "id" BIGSERIAL NOT NULL,
    "table" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "explained" BOOLEAN NOT NULL,
    "search" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "Difference_pkey" PRIMARY KEY ("comparisonId","id")
);

-- CreateTable
CREATE TABLE "JobRequest" (
    "jobId" UUID NOT NULL,
    "id" BIGINT NOT NULL,
    "action" TEXT NOT NULL,
    "content" TEXT NOT NULL,
    "given" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "JobRequest_pkey" PRIMARY KEY ("jobId","id")
);

-- CreateTable
CREATE TABLE "TimelineEntry" (
    "id" BIGSERIAL NOT NULL,
    "jobId" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "kind" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "TimelineEntry_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "HistorySample" (
    "jobId" UUID NOT NULL,
    "step" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "lagSeconds" DOUBLE PRECISION,
    "lagBytes" DOUBLE PRECISION,
    "rateSum" DOUBLE PRECISION NOT NULL,
    "reports" INTEGER NOT NULL,

    CONSTRAINT "HistorySample_pkey" PRIMARY KEY ("jobId","step","at")
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "scope" TEXT,
    "accessTokenExpiresAt" TIMESTAMPTZ(3),
    "refreshTokenExpiresAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Account_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT NOT NULL,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Verification_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Apikey" (
    "id" TEXT NOT NULL,
    "configId" TEXT NOT NULL DEFAULT 'default',
    "name" TEXT,
    "start" TEXT,
    "prefix" TEXT,
    "key" TEXT NOT NULL,
    "referenceId" TEXT NOT NULL,
    "enabled" BOOLEAN DEFAULT true,
    "refillInterval" INTEGER,
    "refillAmount" INTEGER,
    "lastRefillAt" TIMESTAMPTZ(3),
    "rateLimitEnabled" BOOLEAN DEFAULT false,
    "rateLimitTimeWindow" INTEGER,
    "rateLimitMax" INTEGER,
    "requestCount" INTEGER DEFAULT 0,
    "remaining" INTEGER,
    "lastRequest" TIMESTAMPTZ(3),
    "expiresAt" TIMESTAMPTZ(3),
    "permissions" TEXT,
    "metadata" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Apikey_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "ConnectionUse_name_idx" ON "ConnectionUse"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Job_name_key" ON "Job"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Job_lastRunId_key" ON "Job"("lastRunId");

-- CreateIndex
CREATE UNIQUE INDEX "Job_sideRunId_key" ON "Job"("sideRunId");

-- CreateIndex
CREATE INDEX "Run_comparisonId_idx" ON "Run"("comparisonId");

-- CreateIndex
CREATE UNIQUE INDEX "Run_jobId_number_key" ON "Run"("jobId", "number");

-- CreateIndex
CREATE INDEX "Task_state_pool_idx" ON "Task"("state", "pool");

-- CreateIndex
CREATE INDEX "Task_runId_idx" ON "Task"("runId");

-- CreateIndex
CREATE UNIQUE INDEX "Task_id_epoch_key" ON "Task"("id", "epoch");

-- CreateIndex
CREATE INDEX "LogLine_runId_id_idx" ON "LogLine"("runId", "id");

-- CreateIndex
CREATE INDEX "DirtyGroup_jobId_stream_idx" ON "DirtyGroup"("jobId", "stream");

-- CreateIndex
CREATE UNIQUE INDEX "DirtyGroup_scope_table_column_reason_key" ON "DirtyGroup"("scope", "table", "column", "reason");

-- CreateIndex
CREATE INDEX "DirtyRow_groupId_state_id_idx" ON "DirtyRow"("groupId", "state", "id");

-- CreateIndex
CREATE INDEX "DirtyRow_digest_idx" ON "DirtyRow"("digest");

-- CreateIndex
CREATE INDEX "DirtyRow_expiresAt_idx" ON "DirtyRow"("expiresAt");

-- CreateIndex
CREATE UNIQUE INDEX "DirtyRow_jobId_owner_table_chunk_position_key" ON "DirtyRow"("jobId", "owner", "table", "chunk", "position");

-- CreateIndex
CREATE INDEX "DirtyDecision_jobId_scope_hash_idx" ON "DirtyDecision"("jobId", "scope", "hash");

-- CreateIndex
CREATE INDEX "Comparison_jobId_serial_idx" ON "Comparison"("jobId", "serial");

-- CreateIndex
CREATE INDEX "Comparison_runId_idx" ON "Comparison"("runId");

-- CreateIndex
CREATE INDEX "TimelineEntry_jobId_id_idx" ON "TimelineEntry"("jobId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");

-- CreateIndex
CREATE UNIQUE INDEX "Session_token_key" ON "Session"("token");

-- CreateIndex
CREATE INDEX "Session_userId_idx" ON "Session"("userId");

-- CreateIndex
CREATE INDEX "Account_userId_idx" ON "Account"("userId");

-- CreateIndex
CREATE INDEX "Verification_identifier_idx" ON "Verification"("identifier");

-- CreateIndex
CREATE INDEX "Apikey_key_idx" ON "Apikey"("key");

-- CreateIndex
CREATE INDEX "Apikey_referenceId_idx" ON "Apikey"("referenceId");

-- AddForeignKey
ALTER TABLE "ConnectionUse" ADD CONSTRAINT "ConnectionUse_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ConnectionUse" ADD CONSTRAINT "ConnectionUse_name_fkey" FOREIGN KEY ("name") REFERENCES "Connection"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_lastRunId_fkey" FOREIGN KEY ("lastRunId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_sideRunId_fkey" FOREIGN KEY ("sideRunId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobVersion" ADD CONSTRAINT "JobVersion_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_comparisonId_fkey" FOREIGN KEY ("comparisonId") REFERENCES "Comparison"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Task" ADD CONSTRAINT "Task_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "LogLine" ADD CONSTRAINT "LogLine_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ThroughputSample" ADD CONSTRAINT "ThroughputSample_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "DirtyGroup" ADD CONSTRAINT "DirtyGroup_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "DirtyRow" ADD CONSTRAINT "DirtyRow_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "DirtyGroup"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "DirtyOverflow" ADD CONSTRAINT "DirtyOverflow_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "DirtyDecision" ADD CONSTRAINT "DirtyDecision_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Comparison" ADD CONSTRAINT "Comparison_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Comparison" ADD CONSTRAINT "Comparison_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ComparisonPart" ADD CONSTRAINT "ComparisonPart_comparisonId_fkey" FOREIGN KEY ("comparisonId") REFERENCES "Comparison"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Difference" ADD CONSTRAINT "Difference_comparisonId_fkey" FOREIGN KEY ("comparisonId") REFERENCES "Comparison"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobRequest" ADD CONSTRAINT "JobRequest_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "TimelineEntry" ADD CONSTRAINT "TimelineEntry_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "HistorySample" ADD CONSTRAINT "HistorySample_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Account" ADD CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;
