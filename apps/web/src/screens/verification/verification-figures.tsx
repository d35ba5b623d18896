import type { VerificationBrief } from "@driftless/spec";
import { useNow, useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { NOT_APPLICABLE } from "@/i18n/formats.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { runSeconds } from "@/screens/run/run-measures.ts";
import { Card } from "@/ui/card.tsx";
import { Figure } from "@/ui/figure.tsx";
import { ProgressBar } from "@/ui/progress-bar.tsx";
import { FINDINGS, flooredShare } from "./verdicts.tsx";

export function VerificationFigures({ verification }: { verification: VerificationBrief }): ReactNode {
  const t = useTranslations();
  const formats = useFormats();
  const now = useNow({ updateInterval: 1000 });
  const { report, state, trigger } = verification;
  if (!report) return null;
  const { coverage, rowsCompared, rowsEstimated, rowsHashed, done } = report;
  const rowsNote =
    !done && rowsEstimated
      ? t("run.ofAbout", { count: rowsEstimated })
      : rowsHashed > 0 && t("verification.hashed", { count: rowsHashed });
  // A batch run checks each chunk as it copies it, so the check has no time of its own.
  const duration = trigger === "copy" ? NOT_APPLICABLE : formats.duration(runSeconds(verification, now));
  return (
    <Card>
      <dl className="grid grid-cols-2 gap-5 md:grid-cols-4">
        <Figure
          label={t("verification.coverage")}
          value={formats.percent(flooredShare(coverage))}
          note={t("verification.coverageNote")}
        />
        <Figure label={t("verification.rowsCompared")} value={formats.count(rowsCompared)} note={rowsNote} />
        <Figure label={t("run.duration")} value={duration} />
        {FINDINGS.map((finding) => (
          <Figure
            key={finding}
            label={t(`finding.${finding}`)}
            value={formats.count(report[finding])}
            note={t(`finding.${finding}Note`)}
          />
        ))}
      </dl>
      {!done && <ProgressBar label={t("run.progress")} fraction={coverage} moving={state === "running"} />}
    </Card>
  );
}
