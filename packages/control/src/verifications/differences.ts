import type { Difference, DifferenceQuery, DifferenceResource, Page, PageQuery } from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";
import { numberAfter, rowId, toPage } from "../store/paging.ts";
import { escapeLike, searchable, searchText } from "../store/text.ts";

export type DifferenceFilter = Prisma.DifferenceWhereInput & { comparisonId: string };

function searchOf({ key, columns }: Difference): string {
  const keyValues = Object.values(key);
  return searchText(keyValues.length > 0 ? keyValues : columns.flatMap((it) => [it.source?.value, it.target?.value]));
}

export async function addDifferences(tx: Transaction, id: string, differences: readonly Difference[]): Promise<void> {
  if (differences.length === 0) return;
  await tx.$executeRaw`
    INSERT INTO "Difference" ("comparisonId", "table", target, kind, explained, search, content)
    SELECT ${id}::uuid, * FROM unnest(
      ${differences.map(({ table }) => searchable(table))}::text[],
      ${differences.map(({ target }) => searchable(target))}::text[],
      ${differences.map(({ kind }) => kind)}::text[],
      ${differences.map(({ explained }) => explained !== undefined)}::boolean[],
      ${differences.map(searchOf)}::text[],
      ${differences.map((difference) => JSON.stringify(difference))}::text[])`;
}

export function filterOf(comparisonId: string, { table, kind, explained, q }: DifferenceQuery): DifferenceFilter {
  return {
    comparisonId,
    kind,
    explained: explained && explained === "true",
    search: q ? { contains: escapeLike(searchText([q])) } : undefined,
    // The report names merged tables by their target.
    OR: table ? [{ table: searchable(table) }, { target: searchable(table) }] : undefined,
  };
}

export async function pageOfDifferences(
  db: Transaction,
  filter: DifferenceFilter,
  page: PageQuery,
): Promise<Page<DifferenceResource>> {
  const rows = await db.difference.findMany({
    where: { AND: [filter, { id: { gt: numberAfter(page) } }] },
    select: { id: true, content: true },
    orderBy: { id: "asc" },
    take: page.limit + 1,
  });
  return toPage(
    rows,
    page,
    ({ id }) => String(id),
    ({ id, content }): DifferenceResource => ({ id: String(id), ...JSON.parse(content) }),
  );
}

export async function readChosen(
  db: Transaction,
  comparisonId: string,
  ids: readonly string[],
): Promise<DifferenceResource[]> {
  const filter = { comparisonId, id: { in: ids.map(rowId) } };
  return (await pageOfDifferences(db, filter, { limit: ids.length })).items;
}
