import type { ColumnMapping, TablePreview, TableRule } from "@driftless/spec";
import clsx from "clsx";
import { KeyRound, TriangleAlert } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { NOT_APPLICABLE } from "@/i18n/formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { Button } from "@/ui/button.tsx";
import { columnEntryFor, setColumn } from "./table-rules.ts";

interface ColumnMapProps {
  rule: TableRule;
  sourceColumns: TablePreview["sourceColumns"];
  mappings: ColumnMapping[];
  onChange: (rule: TableRule) => void;
}

const ROW = "grid grid-cols-2 items-center gap-x-3 gap-y-1 px-3 sm:grid-cols-4";

function TypeName({ children }: { children: string }): ReactNode {
  return (
    <span title={children} className="verbatim line-clamp-3 text-muted">
      {/* Lets an enum wrap between its labels. */}
      {children.replaceAll("','", "', '")}
    </span>
  );
}

export function ColumnMap({ rule, sourceColumns, mappings, onChange }: ColumnMapProps): ReactNode {
  const t = useTranslations("mapping");
  const say = useWords();
  const all = sourceColumns.map(({ name }) => name);
  const chosen = rule.columns ?? all;
  const change = (name: string, to: string | null): void => onChange(setColumn(rule, all, name, to));
  return (
    <div className="overflow-hidden rounded-lg border">
      <div className={`${ROW} bg-sunken py-2 text-xs font-medium text-muted max-sm:hidden`}>
        {(["sourceColumn", "sourceType", "targetColumn", "targetType"] as const).map((header) => (
          <span key={header}>{t(header)}</span>
        ))}
      </div>
      <ul aria-label={t("columns")}>
        {sourceColumns.map(({ name, type }) => {
          const entry = columnEntryFor(chosen, name, all);
          const mapping = entry ? mappings.find(({ from }) => from === name) : undefined;
          return (
            <li
              key={name}
              className={clsx(ROW, "border-t py-1.5 max-sm:first:border-t-0", mapping?.caution && "bg-caution-tint")}
            >
              <label className="flex items-center gap-2.5">
                <input
                  type="checkbox"
                  aria-label={t("copyColumn", { name })}
                  checked={entry !== undefined}
                  disabled={entry !== undefined && chosen.length === 1}
                  onChange={(event) => change(name, event.target.checked ? "" : null)}
                />
                <span className={clsx("verbatim", !entry && "text-muted line-through")}>{name}</span>
                {mapping?.key && <KeyRound role="img" aria-label={t("key")} className="size-3.5 text-muted" />}
              </label>
              <TypeName>{type}</TypeName>
              <input
                aria-label={t("renameColumn", { name })}
                className="control h-8 px-2 font-mono"
                spellCheck={false}
                autoCapitalize="none"
                disabled={!entry}
                placeholder={entry ? name : t("leftOut")}
                value={typeof entry === "object" ? (entry.to ?? "") : ""}
                onChange={(event) => change(name, event.target.value)}
              />
              <TypeName>{mapping ? mapping.targetType : NOT_APPLICABLE}</TypeName>
              {mapping?.caution && (
                <p className="col-span-full flex gap-1.5 pb-0.5 pl-6.5 text-xs text-caution">
                  <TriangleAlert className="mt-px size-3.5" />
                  {say(mapping.caution)}
                </p>
              )}
            </li>
          );
        })}
      </ul>
      {rule.columns && (
        <div className="border-t p-1 text-center">
          <Button variant="quiet" onClick={() => onChange({ ...rule, columns: undefined })}>
            {t("resetColumns")}
          </Button>
        </div>
      )}
    </div>
  );
}
