import type { RepairOrder, RepairSummary } from "@driftless/spec";
import Link from "next/link";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { verificationPath } from "@/client/verifications.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { Card } from "@/ui/card.tsx";
import { VisibleText } from "@/ui/cell-value.tsx";
import { Figure } from "@/ui/figure.tsx";
import { Shortened } from "@/ui/more.tsx";
import { RowKey, rowName } from "@/ui/row-key.tsx";

const COUNTS = ["inserted", "updated", "deleted", "extraKept", "failed"] as const;

export function RepairResult({ order, summary }: { order: RepairOrder; summary: RepairSummary }): ReactNode {
  const t = useTranslations("repair.result");
  const formats = useFormats();
  const say = useWords();
  const before = (
    <Link href={verificationPath(order.of)} className="link">
      {t("before")}
    </Link>
  );
  return (
    <Card flush title={t("title")} actions={before}>
      <dl className="grid grid-cols-3 gap-5 p-4 sm:p-5 md:grid-cols-5">
        {COUNTS.map((name) => (
          <Figure key={name} label={t(name)} value={formats.count(summary[name])} />
        ))}
      </dl>
      <Shortened items={summary.failures}>
        {(shown) => (
          <ul aria-label={t("failed")}>
            {shown.map((failure) => (
              <li key={rowName(failure)} className="flex flex-wrap items-baseline gap-x-3 border-t px-4 py-2.5 sm:px-5">
                <RowKey row={failure} />
                <p className="text-bad wrap-anywhere">
                  <VisibleText text={say(failure.message)} />
                </p>
              </li>
            ))}
          </ul>
        )}
      </Shortened>
    </Card>
  );
}
