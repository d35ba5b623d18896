import type { RunResource, TableProgress } from "@driftless/spec";
import { Table2 } from "lucide-react";
import { useTranslations } from "next-intl";
import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { isActive } from "@/client/runs.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";
import { Card } from "@/ui/card.tsx";
import { type Column, DataTable } from "@/ui/data-table.tsx";
import { Empty } from "@/ui/empty.tsx";
import { SearchBox } from "@/ui/fields.tsx";
import { Shortened } from "@/ui/more.tsx";
import { ProgressBar } from "@/ui/progress-bar.tsx";
import { Renamed } from "@/ui/renamed.tsx";
import { RuleUseCounts } from "./rule-uses.tsx";
import { DirtyCount, STATE_LOOKS } from "./run-badges.tsx";
import { fractionDone } from "./run-measures.ts";

/** With more tables than this the list is searchable, and puts those that need a look first. */
const MANY_TABLES = 15;

const TABLE_LOOKS: Record<TableProgress["state"] | "stopped" | "notStarted", BadgeLook> = {
  waiting: STATE_LOOKS.queued,
  copying: STATE_LOOKS.running,
  done: STATE_LOOKS.succeeded,
  stopped: { tone: "caution" },
  notStarted: STATE_LOOKS.cancelled,
};

function urgency({ state, rowsDirty }: TableProgress): number {
  return state === "copying" ? 2 : Math.sign(rowsDirty);
}

function TableName({ table, target, increment, ruleUses }: TableProgress): ReactNode {
  const t = useTranslations("run");
  return (
    <>
      <Renamed from={table} to={target} />
      {increment && (
        <p className="text-xs text-muted">
          {t("increment", { ...increment, from: increment.from ?? t("firstRow"), to: increment.to ?? t("firstRow") })}
        </p>
      )}
      <RuleUseCounts uses={ruleUses} />
    </>
  );
}

export function TableProgressCard({ run, title }: { run: RunResource; title?: string }): ReactNode {
  const t = useTranslations("run");
  const formats = useFormats();
  const [search, setSearch] = useQueryState("q", parseAsString.withDefault(""));
  const tables = run.progress?.tables ?? [];
  const many = tables.length > MANY_TABLES;
  const found = tables.filter(({ table }) => table.toLowerCase().includes(search.toLowerCase()));
  if (many) found.sort((one, other) => urgency(other) - urgency(one));

  function stateOf({ state }: TableProgress): ReactNode {
    const shown = state === "done" || isActive(run) ? state : state === "copying" ? "stopped" : "notStarted";
    return <Badge {...TABLE_LOOKS[shown]}>{t(`tableState.${shown}`)}</Badge>;
  }

  const columns: Column<TableProgress>[] = [
    { header: t("table"), cell: (table) => <TableName {...table} /> },
    { header: t("state"), cell: stateOf },
    {
      header: t("progress"),
      className: "w-1/4",
      cell: ({ table, state, rowsWritten, rowsDirty, rowsEstimated }) => (
        <ProgressBar
          label={table}
          fraction={fractionDone(state === "done", rowsWritten + rowsDirty, rowsEstimated)}
          moving={state === "copying" && run.state === "running"}
        />
      ),
    },
    { header: t("rowsWritten"), numeric: true, cell: ({ rowsWritten }) => formats.count(rowsWritten) },
    {
      header: t("dirtyRows"),
      numeric: true,
      cell: ({ table, rowsDirty }) => <DirtyCount runId={run.id} count={rowsDirty} table={table} />,
    },
    { header: t("size"), numeric: true, cell: ({ bytesRead }) => formats.bytes(bytesRead) },
    // Chunks are cut as the copy goes, so "14 of 16" would look nearly done at any stage.
    { header: t("chunks"), numeric: true, cell: ({ chunksDone }) => formats.count(chunksDone) },
  ];
  const done = tables.filter(({ state }) => state === "done").length;
  const summary = (
    <div className="flex items-center gap-4 text-muted">
      {tables.length > 0 && t("tablesDone", { done, count: tables.length })}
      {(many || search) && <SearchBox label={t("searchTables")} value={search} onChange={setSearch} />}
    </div>
  );
  return (
    <Card flush title={title ?? t("tables")} actions={summary}>
      {found.length === 0 ? (
        <Empty icon={Table2} title={t(tables.length > 0 ? "noTableFound" : "tablesSoon")} />
      ) : (
        <Shortened items={found}>
          {(shown) => (
            <DataTable dense rows={shown} columns={columns} keyOf={({ table, target }) => `${table}\0${target}`} />
          )}
        </Shortened>
      )}
    </Card>
  );
}
