import { type DirtyEdits, type DirtyRowResource, DriftlessError, suggest, type Words, words } from "@driftless/spec";

/** A mistake is refused now, and not at a replay of thousands of rows. */
export function checkEdits(row: DirtyRowResource, edits: DirtyEdits): void {
  if (row.state !== "open") {
    throw new DriftlessError({
      code: "dirty-row-not-open",
      side: "job",
      message: words("Only an open dirty row can be edited.", "只有待处理的脏数据才能编辑。"),
      hint: words("If it was dismissed, reopen it first.", "如果它已被忽略，请先重新打开。"),
    });
  }
  for (const [column, value] of Object.entries(edits)) {
    const refuse = (message: Words, hint: Words): DriftlessError =>
      new DriftlessError({ code: "request-invalid", side: "job", field: `edits.${column}`, message, hint });
    if (row.valuesDropped) {
      throw refuse(
        words("The row was found beyond the cap, and its values are not stored.", "该行超出了保存上限，其值未被保存。"),
        words(
          "Mend the row in the source, or widen the target and replay it.",
          "请在源端修正该行，或放宽目标列后重放。",
        ),
      );
    }
    const original = row.values.find((it) => it.column === column);
    if (!original) {
      const columns = row.values.map((it) => it.column);
      throw refuse(words(`The row has no column "${column}".`, `该行没有列“${column}”。`), suggest(column, columns));
    }
    if (value !== null && /\p{Cs}/u.test(value)) {
      throw refuse(
        words(`The edit of "${column}" holds half of a surrogate pair.`, `“${column}”修改后的值含有不完整的代理对。`),
        words(
          "No database can store that. Remove it, or give the whole character.",
          "数据库无法保存它。请删除，或给出完整的字符。",
        ),
      );
    }
    if (original.hex && value !== null && (value.length % 2 === 1 || /[^\da-f]/i.test(value))) {
      throw refuse(
        words(
          `The value of "${column}" is bytes, and the edit is not hexadecimal.`,
          `“${column}”的值是字节，而修改后的值不是十六进制。`,
        ),
        words(
          "Write two hexadecimal digits for each byte, with no prefix.",
          "请为每个字节写两位十六进制数字，不加前缀。",
        ),
      );
    }
  }
}

export function editsColumn(edits: DirtyEdits): string | null {
  return Object.keys(edits).length > 0 ? JSON.stringify(edits) : null;
}
