import type { Job, TablePreview, TableRule } from "@driftless/spec";
import { LoaderCircle, Plus, Table2 } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useDebounce } from "use-debounce";
import { useConnectorOf } from "@/client/connections.ts";
import { usePreview } from "@/client/inspection.ts";
import { Badge } from "@/ui/badge.tsx";
import { Card } from "@/ui/card.tsx";
import { CellValue } from "@/ui/cell-value.tsx";
import { CodeBlock } from "@/ui/code-block.tsx";
import { Field, TextField } from "@/ui/fields.tsx";
import { Fold } from "@/ui/fold.tsx";
import { Loaded } from "@/ui/loaded.tsx";
import { ProblemNotice } from "@/ui/problem-notice.tsx";
import { ColumnMap } from "./column-map.tsx";
import { isPattern, narrowRule, setRule } from "./table-rules.ts";

/** No target has this table, so a preview into it lists the source's columns even while the real mapping fails. */
const ABSENT_TABLE = "driftless_preview_of_columns";

interface RuleEditorProps {
  title: string;
  job: Job;
  rule: TableRule;
  /** For a pattern, a table that it matches. */
  example: string | undefined;
  onChange: (rule: TableRule) => void;
}

export function RuleEditor({ title, job, rule, example, onChange }: RuleEditorProps): ReactNode {
  const t = useTranslations("mapping");
  const pattern = isPattern(rule.from);
  const sourceFilters = useConnectorOf(job.source)?.abilities.source?.where ?? true;
  const canFilter = job.kind === "batch" ? sourceFilters : rule.where !== undefined;
  const single = example === undefined ? rule : narrowRule(rule, example);
  const [settled, { isPending }] = useDebounce(single, 500, {
    equalityFn: (one, other) => JSON.stringify(one) === JSON.stringify(other),
  });
  const preview = usePreview({ ...job, tables: setRule([], 0, settled) });
  const plain = usePreview({ ...job, write: undefined, tables: [{ from: single.from, to: ABSENT_TABLE }] });
  const table = preview.data?.tables[0];
  const sourceColumns = (table ?? plain.data?.tables[0])?.sourceColumns;

  const status =
    preview.isFetching || isPending() ? (
      <Badge tone="neutral" icon={LoaderCircle}>
        {t("checking")}
      </Badge>
    ) : (
      table && (
        <Badge tone="active" icon={table.creates ? Plus : Table2}>
          {t(table.creates ? "creates" : "exists")}
        </Badge>
      )
    );
  return (
    <Card
      title={title}
      help={pattern && example ? t("patternExample", { table: example }) : undefined}
      actions={status}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        <TextField
          label={t("to")}
          help={t(pattern ? "toPatternHelp" : "toHelp")}
          placeholder={rule.from}
          className="font-mono"
          value={rule.to ?? ""}
          onChange={(to) => onChange({ ...rule, to })}
        />
        {canFilter && (
          <Field label={t("where")} help={t("whereHelp")}>
            {(control) => (
              <textarea
                {...control}
                rows={1}
                spellCheck={false}
                className="control field-sizing-content h-auto min-h-9 py-1.5 font-mono"
                placeholder={t("whereExample")}
                value={rule.where ?? ""}
                onChange={(event) => onChange({ ...rule, where: event.target.value })}
              />
            )}
          </Field>
        )}
      </div>
      <Loaded query={preview} waitingFor={t("reading")}>
        {({ checks }) =>
          checks.map(
            ({ status, problem }) =>
              // The field's path would be that of the one-table job, not the user's.
              status === "failed" &&
              problem && <ProblemNotice key={problem.message} problem={{ ...problem, field: undefined }} />,
          )
        }
      </Loaded>
      {sourceColumns && (
        <ColumnMap rule={rule} sourceColumns={sourceColumns} mappings={table?.columns ?? []} onChange={onChange} />
      )}
      {table && (
        <Fold open title={t("sample")}>
          <Sample rows={table.sample} />
        </Fold>
      )}
      {table && table.ddl.length > 0 && (
        <Fold open title={t("ddl")}>
          <CodeBlock label="SQL" code={table.ddl.map((statement) => statement.replace(/;?$/, ";")).join("\n")} />
        </Fold>
      )}
    </Card>
  );
}

function Sample({ rows }: { rows: TablePreview["sample"] }): ReactNode {
  const t = useTranslations("mapping");
  if (!rows[0]) return <p className="text-muted">{t("noSample")}</p>;
  const numbered = rows.map((row, number) => ({ number, cells: row.map((cell, place) => ({ ...cell, place })) }));
  return (
    <div className="overflow-x-auto rounded-lg border">
      <table aria-label={t("sample")} className="w-full text-left">
        <thead className="bg-sunken text-xs text-muted">
          <tr>
            {numbered[0]?.cells.map(({ place, column }) => (
              <th key={place} scope="col" className="px-3 py-2 font-mono font-medium whitespace-pre">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {numbered.map(({ number, cells }) => (
            <tr key={number} className="border-t">
              {cells.map(({ place, ...cell }) => (
                <td key={place} className="px-3 py-1.5 align-top">
                  <div className="w-max max-w-80">
                    <CellValue {...cell} />
                  </div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
