"use client";

import { type DirtyGroup, dirtyReasonSchema, type RunBrief } from "@driftless/spec";
import { ChevronLeft, ChevronRight, ListChecks, SearchX } from "lucide-react";
import { useTranslations } from "next-intl";
import { parseAsArrayOf, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { jobPath } from "@/client/jobs.ts";
import {
  DIRTY_PAGE_ROWS,
  type DirtyFilter,
  isActive,
  runPath,
  type Superseded,
  useDirtyGroups,
  useDirtyRows,
  useRun,
} from "@/client/runs.ts";
import { Button } from "@/ui/button.tsx";
import { Card } from "@/ui/card.tsx";
import { Segments } from "@/ui/choices.tsx";
import { Empty } from "@/ui/empty.tsx";
import { Loaded, LoadedPage } from "@/ui/loaded.tsx";
import { PageHeader } from "@/ui/page-header.tsx";
import { countMatching, DirtyGroups, NO_FILTER } from "./dirty-groups.tsx";
import { DirtyRowItem } from "./dirty-row.tsx";

const SUPERSEDED: Superseded[] = ["false", "true"];

const URL_STATE = {
  superseded: parseAsStringLiteral(SUPERSEDED).withDefault("false"),
  table: parseAsString,
  column: parseAsString,
  reason: parseAsStringLiteral(dirtyReasonSchema.options),
  /** The cursors of the pages passed so far, since the API pages only forwards. */
  after: parseAsArrayOf(parseAsString).withDefault([]),
};

export function DirtyRowsPage({ id }: { id: string }): ReactNode {
  return <LoadedPage query={useRun(id)}>{(run) => <DirtyRowsOf run={run} />}</LoadedPage>;
}

function DirtyRowsOf({ run }: { run: RunBrief }): ReactNode {
  const t = useTranslations();
  const [{ superseded }, setUrlState] = useQueryStates(URL_STATE, { history: "push" });
  const groups = useDirtyGroups(run, superseded);
  const cdc = run.kind === "cdc";
  const trail = [
    { href: "/", label: t("pages.jobs") },
    { href: jobPath(run.job), label: run.job },
    { href: runPath(run.id), label: t("pages.run") },
  ];
  return (
    <>
      <PageHeader trail={trail} title={t("pages.dirtyRows")} subtitle={t(cdc ? "dirty.streamHelp" : "dirty.help")}>
        {cdc && (
          <Segments
            label={t("run.state")}
            choices={SUPERSEDED.map((value) => ({
              value,
              label: t(value === "true" ? "dirty.superseded" : "dirty.outstanding"),
            }))}
            value={superseded}
            onChange={(value) => setUrlState({ superseded: value, after: [] })}
          />
        )}
      </PageHeader>
      <Loaded query={groups}>
        {(items) =>
          items.length === 0 ? (
            <Card flush>
              <Empty
                icon={ListChecks}
                title={t(cdc ? "dirty.noMatch" : isActive(run) ? "dirty.noneYet" : "dirty.none")}
              />
            </Card>
          ) : (
            <Browser run={run} groups={items} />
          )
        }
      </Loaded>
    </>
  );
}

function Browser({ run, groups }: { run: RunBrief; groups: DirtyGroup[] }): ReactNode {
  const t = useTranslations("dirty");
  const [{ after, ...filter }, setUrlState] = useQueryStates(URL_STATE, { history: "push" });
  const page = useDirtyRows(run, filter, after.at(-1));
  const setFilter = (next: Partial<DirtyFilter>): unknown => setUrlState({ ...next, after: [] });
  const turnTo = (cursors: string[]): unknown => setUrlState({ after: cursors }, { scroll: true });
  const skipped = after.length * DIRTY_PAGE_ROWS;

  const menus = (["table", "column"] as const).map((part) => {
    const within = groups.filter(({ table }) => part === "table" || !filter.table || table === filter.table);
    const names = new Set([...within.map((group) => group[part]), filter[part]].filter((name) => name !== null));
    return (
      <select
        key={part}
        aria-label={t(`${part}Filter`)}
        className="control sm:w-48"
        value={filter[part] ?? ""}
        onChange={(event) => setFilter({ column: null, [part]: event.target.value || null })}
      >
        <option value="">{t(`${part}Any`)}</option>
        {[...names].sort().map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    );
  });

  return (
    <div className="grid grid-cols-1 items-start gap-5 lg:grid-cols-[18rem_minmax(0,1fr)]">
      <DirtyGroups groups={groups} filter={filter} onFilter={setFilter} />
      <Card flush title={t("rows")} actions={<div className="flex gap-2 max-sm:w-full">{menus}</div>}>
        <Loaded inset query={page}>
          {({ items, nextCursor }) =>
            items.length === 0 ? (
              <Empty icon={SearchX} title={t("noMatch")}>
                <Button onClick={() => setFilter(NO_FILTER)}>{t("clear")}</Button>
              </Empty>
            ) : (
              <div aria-busy={page.isPlaceholderData} className="divide-y aria-busy:opacity-50">
                {items.map((row) => (
                  <DirtyRowItem key={row.id} row={row} />
                ))}
                <nav aria-label={t("paging")} className="flex items-center gap-2 px-4 py-3 sm:px-5">
                  <p className="grow text-muted">
                    {t("range", {
                      from: skipped + 1,
                      to: skipped + items.length,
                      count: countMatching(groups, filter),
                    })}
                  </p>
                  <Button
                    icon={ChevronLeft}
                    label={t("previous")}
                    disabled={after.length === 0}
                    onClick={() => turnTo(after.slice(0, -1))}
                  />
                  <Button
                    icon={ChevronRight}
                    label={t("next")}
                    disabled={!nextCursor}
                    busy={page.isPlaceholderData}
                    onClick={() => nextCursor && turnTo([...after, nextCursor])}
                  />
                </nav>
              </div>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}
