import { VERIFICATION_LIMITS, type VerificationBrief } from "@driftless/spec";
import { ShieldQuestion } from "lucide-react";
import Link from "next/link";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useJobVerifications, verificationPath } from "@/client/verifications.ts";
import { NOT_APPLICABLE } from "@/i18n/formats.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { Card } from "@/ui/card.tsx";
import { type Column, DataTable } from "@/ui/data-table.tsx";
import { Empty } from "@/ui/empty.tsx";
import { Loaded } from "@/ui/loaded.tsx";
import { LoadMore } from "@/ui/more.tsx";
import { flooredShare, RowVerdictBadge, unexplained, VerificationState } from "./verdicts.tsx";

export function VerificationHistory({ job }: { job: string }): ReactNode {
  const t = useTranslations();
  const formats = useFormats();
  const verifications = useJobVerifications(job);
  const columns: Column<VerificationBrief>[] = [
    {
      header: t("job.started"),
      cell: ({ id, createdAt }) => (
        <Link href={verificationPath(id)} className="link">
          {formats.dateTime(createdAt)}
        </Link>
      ),
    },
    { header: t("verification.verdict"), cell: ({ verdict }) => <RowVerdictBadge verdict={verdict} /> },
    { header: t("run.state"), cell: (verification) => <VerificationState verification={verification} /> },
    { header: t("verification.why"), cell: ({ trigger }) => t(`verification.trigger.${trigger}`) },
    {
      header: t("differences.title"),
      numeric: true,
      cell: ({ report }) => (report ? formats.count(unexplained(report)) : NOT_APPLICABLE),
    },
    {
      header: t("verification.coverage"),
      numeric: true,
      cell: ({ report }) => (report ? formats.percent(flooredShare(report.coverage)) : NOT_APPLICABLE),
    },
  ];
  return (
    <Card flush title={t("verification.history")} help={t("verification.retention", VERIFICATION_LIMITS)}>
      <Loaded inset query={verifications}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={ShieldQuestion} title={t("verification.none")} />
          ) : (
            <DataTable rows={items} columns={columns} keyOf={({ id }) => id} />
          )
        }
      </Loaded>
      <LoadMore list={verifications} />
    </Card>
  );
}
