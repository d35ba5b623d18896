import type { DirtyRow } from "@driftless/spec";
import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useWords } from "@/i18n/use-words.ts";
import { Badge } from "@/ui/badge.tsx";
import { CellValue, VisibleText } from "@/ui/cell-value.tsx";

export function DirtyRowItem({ row }: { row: DirtyRow & { superseded?: boolean } }): ReactNode {
  const t = useTranslations();
  const say = useWords();
  const key = Object.entries(row.key);
  // In a wide table the offending value would otherwise be hard to find.
  const values = row.values.toSorted(
    (one, other) => Number(other.column === row.column) - Number(one.column === row.column),
  );
  return (
    <article className="flex flex-col gap-2.5 p-4 sm:px-5">
      <header className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h3 className="verbatim font-semibold">{row.table}</h3>
        {key.length === 0 && <span className="text-muted">{t("tables.noKey")}</span>}
        {key.map(([column, value]) => (
          <span key={column} className="verbatim">
            <span className="text-muted">{column} = </span>
            <CellValue value={value} />
          </span>
        ))}
        <span className="ml-auto flex gap-2">
          {row.superseded && <Badge tone="good">{t("dirty.superseded")}</Badge>}
          <Badge tone="caution">{t(`reason.${row.reason}.name`)}</Badge>
        </span>
      </header>
      <p className="line-clamp-4 text-muted wrap-anywhere">
        <VisibleText text={say({ en: row.message, zh: row.zh ?? row.message })} />
      </p>
      <dl className="max-h-80 divide-y overflow-y-auto rounded-lg border -outline-offset-2">
        {values.map(({ column, ...value }) => (
          <div
            key={column}
            className={clsx(
              "grid grid-cols-[minmax(0,1fr)_minmax(0,1fr)] gap-3 px-3 py-1.5 sm:grid-cols-[11rem_minmax(0,1fr)]",
              column === row.column && "bg-caution-tint",
            )}
          >
            <dt
              className={clsx(
                "verbatim flex gap-1.5",
                column === row.column ? "font-semibold text-caution" : "text-muted",
              )}
            >
              {column}
              {column === row.column && (
                <TriangleAlert role="img" aria-label={t("dirty.offending")} className="mt-0.5 size-3.5" />
              )}
            </dt>
            <dd>
              <CellValue {...value} />
            </dd>
          </div>
        ))}
      </dl>
    </article>
  );
}
