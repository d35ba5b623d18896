import type { HistoryRange, HistorySample, StreamRequest, TimelineEntry, TimelineKind } from "@driftless/spec";
import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { jobPath } from "./jobs.ts";
import { type PagedList, usePagedList } from "./pages.ts";
import { request, requestItems } from "./request.ts";

type Action = UseMutationResult<unknown, Error, void>;

function usePost(path: string, body?: StreamRequest): Action {
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => request(path, { method: "POST", body }),
    onSettled: () => Promise.all([["runs"], ["jobs"]].map((queryKey) => client.invalidateQueries({ queryKey }))),
  });
}

export function useStreamAction(job: string, action: "pause" | "resume" | "runs"): Action {
  return usePost(`${jobPath(job)}/${action}`);
}

export function useStreamRequest(job: string, asked: StreamRequest): Action {
  return usePost(`${jobPath(job)}/requests`, asked);
}

export function useTimeline(job: string, kind: TimelineKind | null): PagedList<TimelineEntry> {
  return usePagedList(["jobs", "timeline", job], `${jobPath(job)}/timeline`, { kind, limit: 15 }, 3000);
}

export function useHistory(job: string, range: HistoryRange): UseQueryResult<HistorySample[]> {
  return useQuery({
    queryKey: ["jobs", "history", job, range],
    queryFn: () => requestItems<HistorySample>(`${jobPath(job)}/history`, { query: { range } }),
    placeholderData: keepPreviousData,
    refetchInterval: range === "15m" ? 5000 : 60_000,
  });
}
