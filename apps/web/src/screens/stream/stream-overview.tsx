import type { JobResource, RunResource } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useRun } from "@/client/runs.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { TimelineCard } from "@/screens/jobs/timeline.tsx";
import { TableProgressCard } from "@/screens/run/table-progress.tsx";
import { VerdictCard } from "@/screens/verification/verdict-card.tsx";
import { Loaded } from "@/ui/loaded.tsx";
import { Notice } from "@/ui/notice.tsx";
import { purgeLooms } from "./consistency.ts";
import { HistoryCard } from "./history.tsx";
import { SignsOfLife, StreamFigures } from "./stream-figures.tsx";
import { StreamOutcome } from "./stream-outcome.tsx";
import { StreamTables } from "./stream-tables.tsx";

/** A CDC job's page, in the order in which someone on call asks. */
export function StreamOverview({ job, runId }: { job: JobResource; runId: string }): ReactNode {
  return <Loaded query={useRun(runId)}>{(run) => <Overview job={job} run={run} />}</Loaded>;
}

function Overview({ job, run }: { job: JobResource; run: RunResource }): ReactNode {
  const t = useTranslations("stream");
  const formats = useFormats();
  const { stream } = run;
  const copying = run.phase === "copying" || stream?.tables.some(({ state }) => state === "copying");
  return (
    <>
      <StreamOutcome run={run} job={job} />
      {stream && purgeLooms(stream) && (
        <Notice tone="bad" title={t("purgeLooms")}>
          <p aria-live="off">{t("purgeLoomsHelp", { time: formats.duration(stream.purgeInSeconds) })}</p>
        </Notice>
      )}
      <VerdictCard job={job} />
      <StreamFigures run={run} />
      {copying && run.progress && <TableProgressCard run={run} title={t("copy")} />}
      <div className="grid grid-cols-1 gap-5 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <HistoryCard job={job.name} />
        <SignsOfLife run={run} />
      </div>
      {stream && <StreamTables job={job} runId={run.id} stream={stream} />}
      <TimelineCard job={job.name} />
    </>
  );
}
