import type { DirtyRow } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { CellValue } from "./cell-value.tsx";

type Keyed = Pick<DirtyRow, "table" | "key">;

/** For a label, where only plain text can stand. */
export function rowName({ table, key }: Keyed): string {
  return [table, ...Object.entries(key).map(([column, value]) => `${column} = ${value}`)].join(" ");
}

export function RowKey({ row: { table, key } }: { row: Keyed }): ReactNode {
  const t = useTranslations("tables");
  const parts = Object.entries(key);
  return (
    <>
      <h3 className="verbatim font-semibold">{table}</h3>
      {parts.length === 0 && <span className="text-muted">{t("noKey")}</span>}
      {parts.map(([column, value]) => (
        <span key={column} className="verbatim">
          <span className="text-muted">{column} = </span>
          <CellValue value={value} />
        </span>
      ))}
    </>
  );
}
