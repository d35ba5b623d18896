import type { Progress, RunBrief } from "@driftless/spec";
import { useNow, useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { isActive } from "@/client/runs.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { Card } from "@/ui/card.tsx";
import { Figure } from "@/ui/figure.tsx";
import { ProgressBar } from "@/ui/progress-bar.tsx";
import { isSilent, runFraction, runSeconds } from "./run-measures.ts";

export function RunFigures({ run, progress }: { run: RunBrief; progress: Progress | null }): ReactNode {
  const t = useTranslations("run");
  const formats = useFormats();
  const now = useNow({ updateInterval: 1000 });
  const seconds = runSeconds(run, now);
  const active = isActive(run);
  const moving = run.state === "running" && !isSilent(run, now);
  const fraction = runFraction(run);
  const live = moving && run.phase === "copying" ? progress : null;
  // The time of a resumed run includes its pause, so an average over it would mislead.
  const average = seconds && run.attempt === 1 ? run.rowsRead / seconds : null;
  const current = active && run.phase !== "polling";
  const estimate = run.state !== "succeeded" && !run.polls && run.rowsEstimated;
  return (
    <Card>
      <dl className="grid grid-cols-2 gap-5 md:grid-cols-4">
        <Figure
          label={t("rowsWritten")}
          value={formats.count(run.rowsWritten)}
          note={estimate ? t("ofAbout", { count: estimate }) : t("rowsRead", { count: run.rowsRead })}
        />
        <Figure label={t("dirtyRows")} value={formats.count(run.rowsDirty)} note={t("dirtyNote")} />
        <Figure
          label={t(current ? "speed" : "averageSpeed")}
          value={formats.count(current ? live?.rowsPerSecond : average)}
          note={
            live
              ? t("perSecond", { size: formats.bytes(live.bytesPerSecond) })
              : progress
                ? t("bytesRead", { size: formats.bytes(progress.bytesRead) })
                : undefined
          }
        />
        {active && run.polls ? (
          <Figure
            label={t("lastRound")}
            value={run.polledAt ? formats.clock(run.polledAt) : t("noRound")}
            note={seconds === null ? undefined : t("elapsed", { time: formats.duration(seconds) })}
          />
        ) : active ? (
          <Figure
            label={t("timeLeft")}
            value={formats.duration(live?.secondsLeft)}
            note={seconds === null ? undefined : t("elapsed", { time: formats.duration(seconds) })}
          />
        ) : (
          <Figure
            label={t("duration")}
            value={formats.duration(seconds)}
            note={run.finishedAt ? t("endedAt", { time: formats.clock(run.finishedAt) }) : undefined}
          />
        )}
      </dl>
      {run.state !== "succeeded" && !run.polls && (active || fraction !== null) && (
        <ProgressBar label={t("progress")} fraction={fraction} moving={moving} />
      )}
    </Card>
  );
}
