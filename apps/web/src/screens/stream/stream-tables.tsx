import { changeOperationSchema, type JobResource, type StreamResource, type StreamTableState } from "@driftless/spec";
import { CirclePause, CircleSlash, Table2 } from "lucide-react";
import { useTranslations } from "next-intl";
import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useFormats } from "@/i18n/use-formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { RequestButton } from "@/screens/jobs/request-button.tsx";
import { DirtyCount, STATE_LOOKS } from "@/screens/run/run-badges.tsx";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";
import { Card } from "@/ui/card.tsx";
import { type Column, DataTable } from "@/ui/data-table.tsx";
import { Empty } from "@/ui/empty.tsx";
import { SearchBox } from "@/ui/fields.tsx";
import { Shortened } from "@/ui/more.tsx";
import { Renamed } from "@/ui/renamed.tsx";

type Table = StreamResource["tables"][number];

const MANY_TABLES = 15;
const LOOKS: Record<StreamTableState, BadgeLook> = {
  "in-step": STATE_LOOKS.succeeded,
  stale: { tone: "caution" },
  copying: STATE_LOOKS.running,
  suspended: { tone: "caution", icon: CirclePause },
  dropped: { tone: "caution", icon: CircleSlash },
};

function urgency({ state, rowsDirty }: Table): number {
  return state === "in-step" ? Math.sign(rowsDirty) : 2;
}

interface StreamTablesProps {
  job: JobResource;
  runId: string;
  stream: StreamResource;
}

export function StreamTables({ job, runId, stream }: StreamTablesProps): ReactNode {
  const t = useTranslations();
  const formats = useFormats();
  const say = useWords();
  const [search, setSearch] = useQueryState("table", parseAsString.withDefault(""));
  const many = stream.tables.length > MANY_TABLES;
  const found = stream.tables.filter(({ table }) => table.toLowerCase().includes(search.toLowerCase()));
  if (many) found.sort((one, other) => urgency(other) - urgency(one));

  function stateOf({ state }: Table): ReactNode {
    const flows = state === "in-step" || state === "copying";
    if (flows && !stream.current) return <Badge tone="neutral">{t("stream.consistency.unknown")}</Badge>;
    if (state === "in-step" && !stream.consistent) return <Badge tone="active">{t("stream.consistency.notYet")}</Badge>;
    return <Badge {...LOOKS[state]}>{t(`stream.tableState.${state}`)}</Badge>;
  }

  const columns: Column<Table>[] = [
    {
      header: t("run.table"),
      cell: ({ table, target, note }) => (
        <>
          <Renamed from={table} to={target} />
          {note && <p className="mt-0.5 max-w-sm text-xs text-muted">{say(note)}</p>}
        </>
      ),
    },
    { header: t("run.state"), cell: stateOf },
    ...changeOperationSchema.options.map((operation) => ({
      header: t(`stream.perSecond.${operation}`),
      numeric: true,
      cell: ({ perSecond }: Table) => formats.rate(perSecond?.[operation]),
    })),
    {
      header: t("run.dirtyRows"),
      numeric: true,
      cell: ({ table, rowsDirty }) => <DirtyCount runId={runId} count={rowsDirty} table={table} />,
    },
    {
      header: t("stream.actions"),
      unlabelled: true,
      cell: ({ table, state }) =>
        state !== "dropped" && (
          <div className="flex md:-my-2 md:justify-end">
            <RequestButton job={job} action="copy" table={table} variant="quiet" />
            {state !== "suspended" && <RequestButton job={job} action="suspend" table={table} variant="quiet" />}
          </div>
        ),
    },
  ];
  const actions = (
    <div className="flex flex-wrap items-center gap-2">
      {(many || search) && <SearchBox label={t("run.searchTables")} value={search} onChange={setSearch} />}
      <RequestButton job={job} action="copy" />
    </div>
  );
  return (
    <Card flush title={t("run.tables")} actions={actions}>
      {found.length === 0 ? (
        <Empty icon={Table2} title={t(search ? "run.noTableFound" : "run.tablesSoon")} />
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
