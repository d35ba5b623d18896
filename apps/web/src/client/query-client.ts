import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError, hasStatus } from "./request.ts";

function signInIfNeeded(error: Error): void {
  const { pathname, search } = window.location;
  if (!hasStatus(error, 401) || pathname === "/sign-in") return;
  const next = pathname + search;
  // A full load, so that nothing cached outlives the sign-in that fetched it.
  window.location.replace(next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next })}`);
}

export function createQueryClient(): QueryClient {
  return new QueryClient({
    queryCache: new QueryCache({ onError: signInIfNeeded }),
    mutationCache: new MutationCache({ onError: signInIfNeeded }),
    defaultOptions: {
      // The server may be on this machine, so being offline is no reason to wait.
      queries: { networkMode: "always", retry: (failures, error) => failures < 1 && !(error instanceof ApiError) },
      mutations: { networkMode: "always" },
    },
  });
}
