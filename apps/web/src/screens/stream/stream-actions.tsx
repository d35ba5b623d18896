import type { JobResource, StreamRequest } from "@driftless/spec";
import { Check, CirclePause, Pause, Play, RotateCw } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ComponentProps, ReactNode } from "react";
import { useStreamAction, useStreamRequest } from "@/client/streams.ts";
import { Button } from "@/ui/button.tsx";
import { Confirm } from "@/ui/dialog.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

const ICONS = { approve: Check, copy: RotateCw, suspend: CirclePause };

interface RequestButtonProps extends StreamRequest, Pick<ComponentProps<typeof Button>, "variant"> {
  job: JobResource;
}

/** Says what the request will cause before it is sent. It is absent where the job does not allow it. */
export function RequestButton({ job, action, table, variant }: RequestButtonProps): ReactNode {
  const t = useTranslations("stream.request");
  const mutation = useStreamRequest(job.name, { action, table });
  if (!job.actions.includes(action)) return null;
  const name = action === "copy" && table === undefined ? "copyAll" : action;
  const title = t(`${name}.title`, { table: table ?? "" });
  // In a list of tables, a screen reader must tell one row's button from the next.
  const label = table === undefined ? undefined : `${t(`${name}.button`)}: ${table}`;
  const trigger = (
    <Button variant={variant} icon={ICONS[action]} label={label}>
      {t(`${name}.button`)}
    </Button>
  );
  return (
    <Confirm
      title={title}
      consequence={t(`${name}.consequence`)}
      confirmLabel={t(`${name}.button`)}
      trigger={trigger}
      mutation={mutation}
    />
  );
}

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
