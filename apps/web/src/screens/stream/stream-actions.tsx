import type { JobResource } from "@driftless/spec";
import { Pause, Play } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useStreamAction } from "@/client/streams.ts";
import { Button } from "@/ui/button.tsx";
import { Confirm } from "@/ui/dialog.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

/** Starts, pauses or resumes, whichever the job allows. */
export function StreamSwitch({ job }: { job: JobResource }): ReactNode {
  const t = useTranslations("stream");
  const pause = useStreamAction(job.name, "pause");
  const paused = job.actions.includes("resume");
  const go = useStreamAction(job.name, paused ? "resume" : "runs");
  if (job.actions.includes("pause")) {
    return (
      <Confirm
        title={t("pauseTitle")}
        consequence={t("pauseConsequence")}
        confirmLabel={t("pause")}
        trigger={<Button icon={Pause}>{t("pause")}</Button>}
        mutation={pause}
      />
    );
  }
  if (!paused && !job.actions.includes("run")) return null;
  return (
    <>
      <Button
        variant={job.actions.includes("approve") ? "plain" : "primary"}
        icon={Play}
        busy={go.isPending}
        onClick={() => go.mutate()}
      >
        {t(paused ? "resume" : "start")}
      </Button>
      {go.error && (
        <div className="w-full">
          <ErrorNotice error={go.error} />
        </div>
      )}
    </>
  );
}
