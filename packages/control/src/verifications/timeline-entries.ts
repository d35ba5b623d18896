import { type Comparison, grouped, type RepairSummary, words } from "@driftless/spec";
import type { NewEntry } from "../jobs/timeline.ts";

function repairEntry(repair: RepairSummary): NewEntry {
  const count = (of: keyof Omit<RepairSummary, "failures">): string => grouped(repair[of]);
  const message = words(
    `A repair has ended. Rows inserted: ${count("inserted")}, updated: ${count("updated")}, deleted: ${count("deleted")}, extra and kept: ${count("extraKept")}, not mended: ${count("failed")}.`,
    `修复已结束：插入 ${count("inserted")} 行，更新 ${count("updated")} 行，删除 ${count("deleted")} 行，保留多余的 ${count("extraKept")} 行，未能修复 ${count("failed")} 行。`,
  );
  return { kind: "repair", message };
}

function mismatchEntry({ missing, extra, changed, tables }: Comparison): NewEntry {
  const differing = tables.filter(({ verdict }) => verdict === "mismatch");
  // A missing table or column is a mismatch without a differing row.
  const [problem] = missing + extra + changed === 0 ? differing.flatMap(({ problems }) => problems) : [];
  const found = problem
    ? words(problem.message, problem.zh.message)
    : words(
        `Rows missing: ${grouped(missing)}, extra: ${grouped(extra)}, changed: ${grouped(changed)}.`,
        `缺少 ${grouped(missing)} 行，多出 ${grouped(extra)} 行，${grouped(changed)} 行内容不同。`,
      );
  const message = words(`A verification found a mismatch. ${found.en}`, `校验发现不一致。${found.zh}`);
  return { kind: "mismatch", message, table: differing.length === 1 ? differing[0]?.table : undefined };
}

/** A match is routine, and has no entry. */
export function entriesFor(report: Comparison): NewEntry[] {
  return [
    ...(report.repair ? [repairEntry(report.repair)] : []),
    ...(report.verdict === "mismatch" ? [mismatchEntry(report)] : []),
  ];
}
