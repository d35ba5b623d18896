import { type Comparison, grouped, type TableComparison, type Words, words } from "@driftless/spec";
import { addCounts, noCounts } from "./findings.ts";
import { worstOf } from "./table-record.ts";

export function comparisonOf(id: string, tables: TableComparison[]): Comparison {
  const counts = tables.reduce((sum, table) => addCounts(sum, table), noCounts());
  // An empty table weighs a row, or one that could not be read would not lower the coverage.
  const weightOf = ({ rowsEstimated, rowsCompared }: TableComparison): number =>
    Math.max(rowsEstimated ?? 0, rowsCompared, 1);
  const total = (measure: (table: TableComparison) => number): number =>
    tables.reduce((sum, it) => sum + measure(it), 0);
  return {
    ...{ id, ...counts, tables },
    verdict: tables.length > 0 ? worstOf(tables.map(({ verdict }) => verdict)) : "inconclusive",
    done: tables.length > 0 && tables.every(({ done }) => done),
    coverage: total((table) => table.coverage * weightOf(table)) / (total(weightOf) || 1),
    rowsEstimated: tables.some((it) => it.rowsEstimated === null) ? null : total((it) => it.rowsEstimated ?? 0),
  };
}

const VERDICTS = { match: "一致", mismatch: "不一致", inconclusive: "无法判定" };

export function verdictText(table: TableComparison): Words {
  const [compared, missing, extra, changed, unverified] = (
    ["rowsCompared", "missing", "extra", "changed", "unverified"] as const
  ).map((name) => grouped(table[name]));
  const { verdict } = table;
  const counts =
    verdict === "match"
      ? words("", "")
      : words(
          `: ${missing} missing, ${extra} extra, ${changed} changed, ${unverified} unverified`,
          `：缺失 ${missing} 行，多余 ${extra} 行，不同 ${changed} 行，未能判定 ${unverified} 行`,
        );
  return words(
    `"${table.table}": ${verdict}. Compared ${compared} rows${counts.en}.`,
    `“${table.table}”：${VERDICTS[verdict]}。已比对 ${compared} 行${counts.zh}。`,
  );
}
