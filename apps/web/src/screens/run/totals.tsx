import type { TableTotals, TotalsVerdict, Verification } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useWords } from "@/i18n/use-words.ts";
import { Card } from "@/ui/card.tsx";
import { type Column, DataTable } from "@/ui/data-table.tsx";
import { Fold } from "@/ui/fold.tsx";
import { Shortened } from "@/ui/more.tsx";
import { VerdictBadge } from "./run-badges.tsx";

type Measure = TableTotals["measures"][number];

const WORST_FIRST: TotalsVerdict[] = ["mismatch", "source-changed", "match"];

/** Works on the text: a sum can have more digits than a number holds. */
function grouped(decimal: string): string {
  return decimal.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function TotalsCard({ verification }: { verification: Verification }): ReactNode {
  const t = useTranslations("totals");
  const say = useWords();
  const tables = verification.tables.toSorted(
    (one, other) => WORST_FIRST.indexOf(one.verdict) - WORST_FIRST.indexOf(other.verdict),
  );
  const columns: Column<Measure>[] = [
    {
      header: t("measure"),
      cell: ({ column }) => <span className="verbatim">{column === null ? "COUNT(*)" : `SUM(${column})`}</span>,
    },
    ...(["source", "dirty", "alreadyThere", "target"] as const).map((part) => ({
      header: t(part),
      numeric: true,
      cell: (measure: Measure) => <span className="wrap-anywhere">{grouped(measure[part])}</span>,
    })),
  ];
  return (
    <Card flush title={t("title")} help={t("help")} actions={<VerdictBadge verdict={verification.verdict} />}>
      <Shortened items={tables}>
        {(shown) => (
          <ul className="divide-y">
            {shown.map(({ table, verdict, explanation, measures }, index) => (
              <li key={table} className="px-4 py-3 sm:px-5">
                <Fold
                  open={index === 0 || verdict !== "match"}
                  title={
                    <>
                      <span className="verbatim grow">{table}</span>
                      <VerdictBadge verdict={verdict} />
                    </>
                  }
                >
                  <p className="text-muted">{say(explanation)}</p>
                  <div className="rounded-lg border">
                    <DataTable rows={measures} columns={columns} keyOf={({ column }) => column ?? ""} />
                  </div>
                </Fold>
              </li>
            ))}
          </ul>
        )}
      </Shortened>
    </Card>
  );
}
