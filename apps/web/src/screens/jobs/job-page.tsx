"use client";

import type { JobResource, RunBrief } from "@driftless/spec";
import { Pencil, Play, ScrollText, Trash2 } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { jobPath, useDeleteJob, useJob, useStartRun } from "@/client/jobs.ts";
import { runPath, useRun, useRunAction } from "@/client/runs.ts";
import { StateBadge } from "@/screens/run/run-badges.tsx";
import { RunFigures } from "@/screens/run/run-figures.tsx";
import { RunOutcome } from "@/screens/run/run-outcome.tsx";
import { StreamSwitch } from "@/screens/stream/stream-actions.tsx";
import { StreamOverview } from "@/screens/stream/stream-overview.tsx";
import { isComparable, VerdictCard } from "@/screens/verification/verdict-card.tsx";
import { VerificationHistory } from "@/screens/verification/verification-history.tsx";
import { Ago } from "@/ui/ago.tsx";
import { Button, ButtonLink } from "@/ui/button.tsx";
import { Confirm } from "@/ui/dialog.tsx";
import { LoadedPage } from "@/ui/loaded.tsx";
import { Notice } from "@/ui/notice.tsx";
import { PageHeader } from "@/ui/page-header.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";
import { JobDefinition } from "./job-definition.tsx";
import { JobStateBadge, routeOf } from "./job-labels.tsx";
import { PositionsCard } from "./positions.tsx";
import { RunHistory } from "./run-history.tsx";
import { TimelineCard } from "./timeline.tsx";

export function JobPage({ name }: { name: string }): ReactNode {
  return <LoadedPage query={useJob(name)}>{(job) => <Job job={job} />}</LoadedPage>;
}

function Job({ job }: { job: JobResource }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const start = useStartRun(job.name);
  const remove = useDeleteJob(job.name);
  const { lastRun } = job;
  const cdc = job.spec.kind === "cdc";
  return (
    <>
      <PageHeader
        trail={[{ href: "/", label: t("pages.jobs") }]}
        title={job.name}
        badge={
          cdc && job.state === "online" && lastRun ? <StateBadge run={lastRun} /> : <JobStateBadge state={job.state} />
        }
        subtitle={`${job.spec.poll ? t("job.polls", { pause: job.spec.poll }) : t(`form.goal.${job.spec.kind}`)} · ${routeOf(job.spec)} · ${t("job.version", { version: job.version })}`}
      >
        {job.actions.includes("delete") && (
          <Confirm
            title={t("job.deleteTitle", { name: job.name })}
            consequence={t(cdc ? "stream.deleteConsequence" : "job.deleteConsequence")}
            confirmLabel={t("common.delete")}
            trigger={<Button icon={Trash2} label={t("common.delete")} />}
            mutation={remove}
            onDone={() => router.replace("/")}
          />
        )}
        {job.actions.includes("edit") && (
          <ButtonLink icon={Pencil} href={`${jobPath(job.name)}/edit`}>
            {t("common.edit")}
          </ButtonLink>
        )}
        {cdc && lastRun && (
          <ButtonLink icon={ScrollText} href={runPath(lastRun.id)}>
            {t("logs.title")}
          </ButtonLink>
        )}
        {cdc && <StreamSwitch job={job} />}
        {job.spec.kind === "batch" && job.actions.includes("run") && (
          <Button
            variant="primary"
            icon={Play}
            busy={start.isPending || start.isSuccess}
            onClick={() => start.mutate(undefined, { onSuccess: ({ id }) => router.push(runPath(id)) })}
          >
            {t("job.run")}
          </Button>
        )}
      </PageHeader>
      <ErrorNotice error={start.error} />
      {job.state === "draft" && <Notice tone="active" title={t("job.draftHelp")} />}
      {lastRun?.kind !== "cdc" && <VerdictCard job={job} />}
      {lastRun?.kind === "cdc" && <StreamOverview job={job} runId={lastRun.id} />}
      {lastRun?.kind === "batch" && <LatestRun job={job} brief={lastRun} />}
      {job.actions.includes("reset") && <PositionsCard job={job} />}
      {isComparable(job) && <VerificationHistory job={job.name} />}
      {job.spec.kind !== "verify" && <RunHistory job={job.name} />}
      {lastRun?.kind !== "cdc" && !cdc && <TimelineCard job={job.name} />}
      <JobDefinition job={job.spec} />
    </>
  );
}

function LatestRun({ job, brief }: { job: JobResource; brief: RunBrief }): ReactNode {
  const t = useTranslations();
  const { data } = useRun(brief.id);
  const resume = useRunAction(brief.id, "resume");
  const detailed = data?.state === brief.state ? data : undefined;
  const run = detailed ?? brief;
  return (
    <section aria-label={t("job.latestRun")} className="flex flex-col gap-3">
      <header className="flex flex-wrap items-center gap-3">
        <h2 className="font-semibold">{t("job.latestRun")}</h2>
        <span className="grow text-muted">
          <Ago instant={run.createdAt} />
        </span>
        {run.actions.includes("resume") && (
          <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
            {t("run.resume")}
          </Button>
        )}
        <Link href={runPath(run.id)} className="link">
          {t("job.openRun")}
        </Link>
      </header>
      <ErrorNotice error={resume.error} />
      <RunOutcome run={run} job={job} slowedBy={detailed?.progress?.slowedBy} />
      <RunFigures run={run} progress={detailed?.progress ?? null} />
    </section>
  );
}
