import { API_LIMITS, type Page } from "@driftless/spec";
import { keepPreviousData, type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import { ON_DEMAND } from "./inspection.ts";
import { type Query, request } from "./request.ts";

/** How many rows or differences a screen shows at once. */
export const PAGE_ROWS = 20;

export type PagedList<Item> = UseInfiniteQueryResult<Item[]>;

/** A list that grows by a page on demand. With a `body` it is a question for the user's databases, and is asked only once. */
export function usePagedList<Item>(
  key: readonly unknown[],
  path: string,
  query: Query,
  refetchInterval: number | false,
  body?: object,
): PagedList<Item> {
  return useInfiniteQuery({
    queryKey: [...key, query],
    queryFn: ({ pageParam, signal }) =>
      request<Page<Item>>(path, { query: { ...query, cursor: pageParam }, method: body && "POST", body, signal }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    refetchInterval,
    ...(body && { ...ON_DEMAND, gcTime: 0 }),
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
