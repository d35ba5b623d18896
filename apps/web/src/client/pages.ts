import { API_LIMITS, type Page } from "@driftless/spec";
import { keepPreviousData, type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import { type Query, request } from "./request.ts";

export type PagedList<Item> = UseInfiniteQueryResult<Item[]>;

/** A list that grows by a page on demand. */
export function usePagedList<Item>(
  key: readonly unknown[],
  path: string,
  query: Query,
  refetchInterval: number | false,
): PagedList<Item> {
  return useInfiniteQuery({
    queryKey: [...key, query],
    queryFn: ({ pageParam, signal }) => request<Page<Item>>(path, { query: { ...query, cursor: pageParam }, signal }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
}

export async function requestEveryPage<Item>(path: string): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null | undefined;
  do {
    const page: Page<Item> = await request(path, { query: { cursor, limit: API_LIMITS.pageItems } });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}
