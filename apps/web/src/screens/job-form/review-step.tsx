import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useRouter } from "next/navigation";
import { useTranslations } from "next-intl";
import type { ReactNode, RefObject } from "react";
import { usePreflight } from "@/client/inspection.ts";
import { jobPath, saveJob, startRun } from "@/client/jobs.ts";
import { isActive } from "@/client/runs.ts";
import { progressPath } from "@/client/verifications.ts";
import { JobDefinition } from "@/screens/jobs/job-definition.tsx";
import { Button } from "@/ui/button.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";
import { Checklist } from "./checklist.tsx";
import { Effects } from "./effects.tsx";
import type { StepProps } from "./step.ts";
import { StepBar } from "./stepper.tsx";
import { TrialCard } from "./trial-card.tsx";

interface ReviewStepProps extends Pick<StepProps, "job" | "saved"> {
  /** Follows our own saves, so that trying again after a refused run is no conflict. */
  etag: RefObject<string | undefined>;
  onBack: () => void;
}

export function ReviewStep({ job, saved, etag, onBack }: ReviewStepProps): ReactNode {
  const t = useTranslations("form");
  const router = useRouter();
  const client = useQueryClient();
  const preflight = usePreflight(job);
  const passed = preflight.isSuccess && preflight.data.ok;
  // A job that has not passed is kept as a draft, but an edit never takes a job offline.
  const draft = !passed && (saved?.job.state ?? "draft") === "draft";
  const running = saved?.job.lastRun ? isActive(saved.job.lastRun) : false;
  const cdc = job.kind === "cdc";
  const paused = cdc && saved?.job.state === "paused";
  const hindrance = running
    ? cdc || saved?.job.lastRun?.polls
      ? "streamingNow"
      : "runningNow"
    : paused
      ? "pausedNow"
      : undefined;

  const submit = useMutation({
    mutationFn: async (action: "save" | "run") => {
      etag.current = (await saveJob(job, draft, etag.current)).etag;
      client.removeQueries({ queryKey: ["jobs"] });
      const run = action === "run" && (await startRun(job.name));
      return run && !cdc ? progressPath(run) : jobPath(job.name);
    },
    onSuccess: (path) => router.replace(path),
  });
  const busy = submit.isPending || submit.isSuccess;
  const tables = preflight.data?.tables ?? [];
  return (
    <>
      <div className="grid grid-cols-1 items-start gap-5 lg:grid-cols-2">
        <Checklist preflight={preflight} />
        <div className="flex flex-col gap-5">
          {tables.length > 0 && <Effects job={job} tables={tables} />}
          <JobDefinition job={job} />
        </div>
      </div>
      {passed && job.kind !== "verify" && <TrialCard job={job} />}
      <StepBar
        onBack={onBack}
        note={preflight.data?.ok === false ? t("mendFirst") : hindrance && t(hindrance)}
        notice={<ErrorNotice error={submit.error} />}
      >
        <Button
          disabled={preflight.isPending || (busy && submit.variables === "run")}
          busy={busy && submit.variables === "save"}
          onClick={() => submit.mutate("save")}
        >
          {t(draft && !preflight.isPending ? "saveDraft" : "saveOnly")}
        </Button>
        {!hindrance && (
          <Button
            variant="primary"
            icon={Play}
            disabled={!passed || (busy && submit.variables === "save")}
            busy={busy && submit.variables === "run"}
            onClick={() => submit.mutate("run")}
          >
            {t(saved ? "saveAndRun" : "createAndRun")}
          </Button>
        )}
      </StepBar>
    </>
  );
}
