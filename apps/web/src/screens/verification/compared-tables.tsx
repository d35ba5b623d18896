import type { RunState, TableComparison, Verdict } from "@driftless/spec";
import { Lightbulb } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useFormats } from "@/i18n/use-formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { STATE_LOOKS } from "@/screens/run/run-badges.tsx";
import { Badge } from "@/ui/badge.tsx";
import { Card } from "@/ui/card.tsx";
import { VisibleText } from "@/ui/cell-value.tsx";
import { Shortened } from "@/ui/more.tsx";
import { Notice } from "@/ui/notice.tsx";
import { Remedy, useProblemWords } from "@/ui/problem-notice.tsx";
import { Renamed } from "@/ui/renamed.tsx";
import { FINDINGS, flooredShare, RowVerdictBadge } from "./verdicts.tsx";

const WORST_FIRST: Verdict[] = ["mismatch", "inconclusive", "match"];

export function ComparedTables({ tables, state }: { tables: TableComparison[]; state: RunState }): ReactNode {
  const t = useTranslations("run");
  const sorted = tables.toSorted((one, other) => WORST_FIRST.indexOf(one.verdict) - WORST_FIRST.indexOf(other.verdict));
  const done = t("tablesDone", { done: tables.filter((table) => table.done).length, count: tables.length });
  return (
    <Card flush title={t("tables")} actions={<span className="text-muted">{done}</span>}>
      <Shortened items={sorted}>
        {(shown) => (
          <ul className="divide-y">
            {shown.map((table) => (
              <ComparedTable key={`${table.table}\0${table.target}`} compared={table} running={state === "running"} />
            ))}
          </ul>
        )}
      </Shortened>
    </Card>
  );
}

function ComparedTable({ compared, running }: { compared: TableComparison; running: boolean }): ReactNode {
  const t = useTranslations();
  const formats = useFormats();
  const say = useWords();
  const wordsOf = useProblemWords();
  const { table, target, verdict, done, coverage, rowsCompared, problems, patterns } = compared;
  const facts = [
    t("verification.tableRows", { count: rowsCompared, coverage: formats.percent(flooredShare(coverage)) }),
    ...FINDINGS.map((name) => compared[name] > 0 && t(`finding.${name}Count`, { count: compared[name] })),
  ];
  return (
    <li className="flex flex-col gap-2 px-4 py-3 sm:px-5">
      <div className="flex items-center justify-between gap-3">
        <div className="flex min-w-0 flex-wrap items-baseline gap-x-4 gap-y-0.5">
          <Renamed from={table} to={target} />
          <span className="text-muted">{facts.filter(Boolean).join(" · ")}</span>
        </div>
        {running && !done && verdict !== "mismatch" ? (
          <Badge {...STATE_LOOKS.running}>{t("verification.underWay")}</Badge>
        ) : (
          <RowVerdictBadge verdict={verdict} />
        )}
      </div>
      {problems.map((problem) => (
        <Notice
          key={problem.message}
          tone={verdict === "match" ? "active" : "caution"}
          title={wordsOf(problem).message}
        >
          <Remedy problem={problem} />
        </Notice>
      ))}
      {patterns.length > 0 && (
        <div className="flex flex-col gap-1 rounded-lg border bg-sunken/60 px-3 py-2">
          <p className="flex items-center gap-1.5 text-xs font-medium text-muted">
            <Lightbulb className="size-3.5" />
            {t("verification.patterns")}
          </p>
          <ul className="flex list-disc flex-col gap-1 pl-5 wrap-anywhere">
            {patterns.map(({ message }) => (
              <li key={message.en}>
                <VisibleText text={say(message)} />
              </li>
            ))}
          </ul>
        </div>
      )}
    </li>
  );
}
