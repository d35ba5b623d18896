import type {
  DirtyChange,
  DirtyEdits,
  DirtyGroups,
  DirtyReason,
  DirtyReplay,
  DirtyRowResource,
  DirtyState,
  Page,
  ReplayResult,
  RunBrief,
} from "@driftless/spec";
import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { PAGE_ROWS } from "./pages.ts";
import { apiUrl, request } from "./request.ts";
import { detailInterval, detailKey, runPath } from "./runs.ts";

export interface DirtyGroupFilter {
  table: string | null;
  reason: DirtyReason | null;
  column: string | null;
}

export interface DirtyRowFilter extends DirtyGroupFilter {
  state: DirtyState;
  q: string;
}

export type DirtyAction = "replay" | "dismiss" | "reopen";

export interface DirtyOrder {
  action: DirtyAction;
  rows: string[] | DirtyRowFilter;
}

export interface DirtyTally {
  action: DirtyAction;
  count: number;
  /** Of a replay: how many rows had each outcome, and what was said of the first. */
  outcomes: Partial<Record<ReplayResult["outcome"], { count: number; first: ReplayResult }>>;
}

function rowsPath(runId: string): string {
  return `${runPath(runId)}/dirty-rows`;
}

export function useDirtyGroups(run: RunBrief, state: DirtyState): UseQueryResult<DirtyGroups> {
  return useQuery({
    queryKey: [...detailKey(run, "dirty-groups"), state],
    queryFn: () => request<DirtyGroups>(`${runPath(run.id)}/dirty-groups`, { query: { state } }),
    placeholderData: keepPreviousData,
    refetchInterval: detailInterval(run),
  });
}

export function useDirtyRows(
  run: RunBrief,
  filter: DirtyRowFilter,
  cursor: string | undefined,
): UseQueryResult<Page<DirtyRowResource>> {
  const query = { ...filter, cursor, limit: PAGE_ROWS };
  return useQuery({
    queryKey: [...detailKey(run, "dirty-rows"), query],
    queryFn: ({ signal }) => request<Page<DirtyRowResource>>(rowsPath(run.id), { query, signal }),
    placeholderData: keepPreviousData,
    // A search may read a million rows, so it is not repeated by the clock.
    refetchInterval: filter.q ? false : detailInterval(run),
  });
}

export function dirtyExportUrl(runId: string, filter: DirtyRowFilter, format: "csv" | "jsonl"): string {
  return apiUrl(`${rowsPath(runId)}/export`, { ...filter, format });
}

function useRefresh(runId: string): () => Promise<unknown> {
  const client = useQueryClient();
  return () => Promise.all([["runs", runId], ["jobs"]].map((queryKey) => client.invalidateQueries({ queryKey })));
}

export function useDirtyEdits(runId: string, rowId: string): UseMutationResult<unknown, Error, DirtyEdits> {
  return useMutation({
    mutationFn: (edits) => request(`${rowsPath(runId)}/${rowId}/edits`, { method: "PUT", body: { edits } }),
    onSuccess: useRefresh(runId),
  });
}

function added(tally: DirtyTally, reply: DirtyReplay | DirtyChange): DirtyTally {
  if ("changed" in reply) return { ...tally, count: tally.count + reply.changed };
  const outcomes = { ...tally.outcomes };
  for (const result of reply.items) {
    const { count = 0, first = result } = outcomes[result.outcome] ?? {};
    outcomes[result.outcome] = { count: count + 1, first };
  }
  return { ...tally, count: tally.count + reply.items.length, outcomes };
}

/** A filter's rows take a call for each page of them. `onTally` hears of each, so a failure still shows what was done. */
export function useDirtyAction(
  runId: string,
  onTally: (tally: DirtyTally) => void,
): UseMutationResult<void, Error, DirtyOrder> {
  return useMutation({
    mutationFn: async ({ action, rows }) => {
      const choice = Array.isArray(rows)
        ? { ids: rows }
        : { filter: Object.fromEntries(Object.entries(rows).filter(([, value]) => value)) };
      let tally: DirtyTally = { action, count: 0, outcomes: {} };
      let cursor: string | undefined;
      do {
        onTally(tally);
        const call = { method: "POST", body: { ...choice, cursor } } as const;
        const reply: DirtyReplay | DirtyChange = await request(`${rowsPath(runId)}/${action}`, call);
        tally = added(tally, reply);
        cursor = reply.nextCursor ?? undefined;
      } while (cursor);
      onTally(tally);
    },
    onSettled: useRefresh(runId),
  });
}
