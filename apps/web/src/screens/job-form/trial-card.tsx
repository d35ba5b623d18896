import type { Job, TableTrial, TrialReport } from "@driftless/spec";
import { FlaskConical } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useTrial } from "@/client/inspection.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { DirtyRowItem } from "@/screens/dirty-rows/dirty-row.tsx";
import { RuleUseCounts } from "@/screens/run/rule-uses.tsx";
import { Badge } from "@/ui/badge.tsx";
import { Button } from "@/ui/button.tsx";
import { Card } from "@/ui/card.tsx";
import { Figure } from "@/ui/figure.tsx";
import { Fold } from "@/ui/fold.tsx";
import { Shortened } from "@/ui/more.tsx";
import { ErrorNotice, ProblemNotice } from "@/ui/problem-notice.tsx";
import { Renamed } from "@/ui/renamed.tsx";
import { SampleRows } from "./sample-rows.tsx";

export function TrialCard({ job }: { job: Job }): ReactNode {
  const t = useTranslations("trial");
  const trial = useTrial(job);
  const start = (
    <Button icon={FlaskConical} busy={trial.isPending} onClick={() => trial.mutate()}>
      {t("start")}
    </Button>
  );
  return (
    <Card title={t("title")} actions={start}>
      {!trial.data && <p className="text-muted">{t("help")}</p>}
      <ErrorNotice error={trial.error} />
      {trial.data?.checks.map(
        ({ status, problem }) =>
          status === "failed" && problem && <ProblemNotice key={problem.message} problem={problem} />,
      )}
      {trial.data?.ok && <Report {...trial.data} />}
    </Card>
  );
}

function Report({ tables, rowsRead, rowsDirty, rowsPerSecond, estimate }: TrialReport): ReactNode {
  const t = useTranslations("trial");
  const formats = useFormats();
  return (
    <>
      <dl className="grid grid-cols-2 gap-5 md:grid-cols-4">
        <Figure label={t("rows")} value={formats.count(rowsRead)} note={t("rowsNote")} />
        <Figure
          label={t("dirty")}
          value={formats.count(rowsDirty)}
          note={estimate && t("dirtyNote", { count: estimate.rowsDirty })}
        />
        <Figure label={t("rate")} value={formats.count(rowsPerSecond)} note={t("rateNote")} />
        <Figure
          label={t("whole")}
          value={formats.duration(estimate?.seconds)}
          note={estimate && t("wholeNote", { count: estimate.rows })}
        />
      </dl>
      <Shortened items={tables.toSorted((one, other) => other.rowsDirty - one.rowsDirty)}>
        {(shown) => shown.map((table, index) => <TriedTable key={table.table} {...table} open={index === 0} />)}
      </Shortened>
    </>
  );
}

function TriedTable({ open, ...tried }: TableTrial & { open: boolean }): ReactNode {
  const t = useTranslations();
  const title = (
    <>
      <Renamed from={tried.table} to={tried.target} />
      {tried.rowsDirty > 0 && <Badge tone="caution">{t("run.dirtyCount", { count: tried.rowsDirty })}</Badge>}
    </>
  );
  return (
    <Fold open={open} title={title}>
      <RuleUseCounts uses={tried.ruleUses} />
      <SampleRows rows={tried.sample} />
      <div className="max-h-96 divide-y overflow-y-auto rounded-lg border empty:hidden">
        {[...tried.dirty.entries()].map(([place, row]) => (
          <DirtyRowItem key={place} row={row} />
        ))}
      </div>
    </Fold>
  );
}
