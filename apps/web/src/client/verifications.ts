import type {
  DifferenceKind,
  DifferenceResource,
  Page,
  RepairPreviewItem,
  RepairRequest,
  RunBrief,
  VerificationBrief,
  VerificationResource,
} from "@driftless/spec";
import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { jobPath } from "./jobs.ts";
import { PAGE_ROWS, type PagedList, usePagedList } from "./pages.ts";
import { apiUrl, request } from "./request.ts";
import { isActive, runPath } from "./runs.ts";

export interface DifferenceFilter {
  q: string;
  table: string | null;
  kind: DifferenceKind | null;
  explained: "true" | "false" | null;
}

export type VerificationMutation = UseMutationResult<VerificationBrief, Error, void>;

export function verificationPath(id: string): string {
  return `/verifications/${encodeURIComponent(id)}`;
}

/** The page on which to watch a run. */
export function progressPath({ id, kind, verificationId }: RunBrief): string {
  return kind === "verify" && verificationId ? verificationPath(verificationId) : runPath(id);
}

export function useVerification(id: string): UseQueryResult<VerificationResource> {
  return useQuery({
    queryKey: ["verifications", id],
    queryFn: ({ signal }) => request<VerificationResource>(verificationPath(id), { signal }),
    // What may be done with a finished one changes with its job.
    refetchInterval: ({ state: { data } }) => (data && isActive(data) ? 700 : 10_000),
  });
}

export function useJobVerifications(job: string): PagedList<VerificationBrief> {
  return usePagedList(["jobs", "verifications", job], `${jobPath(job)}/verifications`, { limit: 10 }, 3000);
}

export function useDifferences(
  verification: VerificationBrief,
  filter: DifferenceFilter,
  cursor: string | undefined,
): UseQueryResult<Page<DifferenceResource>> {
  const { id, state } = verification;
  const query = { ...filter, cursor, limit: PAGE_ROWS };
  return useQuery({
    queryKey: ["verifications", id, "differences", state, query],
    queryFn: ({ signal }) =>
      request<Page<DifferenceResource>>(`${verificationPath(id)}/differences`, { query, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: isActive(verification) && 2000,
  });
}

export function useRepairPreview(id: string, order: RepairRequest): PagedList<RepairPreviewItem> {
  const path = `${verificationPath(id)}/repair-preview`;
  return usePagedList(["repair-preview", id, order], path, { limit: PAGE_ROWS }, false, order);
}

export function repairScriptUrl(id: string, { ids, deleteExtra }: RepairRequest): string {
  return apiUrl(`${verificationPath(id)}/repair.sql`, { ids: ids?.join(), deleteExtra });
}

function useVerificationMutation(path: string, body?: RepairRequest): VerificationMutation {
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => request<VerificationBrief>(path, { method: "POST", body }),
    // Not waited for: the answers may remove the button whose click is still to lead to the new page.
    onSettled: () => {
      for (const queryKey of [["verifications"], ["jobs"]]) void client.invalidateQueries({ queryKey });
    },
  });
}

export function useVerifyNow(job: string): VerificationMutation {
  return useVerificationMutation(`${jobPath(job)}/verifications`);
}

export function useCancelVerification(id: string): VerificationMutation {
  return useVerificationMutation(`${verificationPath(id)}/cancel`);
}

export function useRepair(id: string, order: RepairRequest): VerificationMutation {
  return useVerificationMutation(`${verificationPath(id)}/repair`, order);
}
