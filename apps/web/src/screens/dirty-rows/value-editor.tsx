import type { DirtyEdits, DirtyRowResource } from "@driftless/spec";
import { Pencil } from "lucide-react";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useDirtyEdits } from "@/client/dirty-rows.ts";
import { Button } from "@/ui/button.tsx";
import { CellValue } from "@/ui/cell-value.tsx";
import { Checkbox } from "@/ui/choices.tsx";
import { Dialog } from "@/ui/dialog.tsx";
import { SelectField, SqlField } from "@/ui/fields.tsx";
import { Form } from "@/ui/form.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";
import { rowName } from "@/ui/row-key.tsx";
import { columnDefinition } from "./dirty-row.tsx";

const HEX_BYTES = /^([\da-f]{2})*$/i;

interface EditorProps {
  runId: string;
  row: DirtyRowResource;
  /** Left out while the job allows no replay. */
  onReplay: (() => void) | undefined;
}

export function ValueEditor(props: EditorProps): ReactNode {
  const t = useTranslations("dirty.edit");
  const name = rowName(props.row);
  const trigger = (
    <Button icon={Pencil} label={`${t("button")}: ${name}`}>
      {t("button")}
    </Button>
  );
  return (
    <Dialog title={t("title", { name })} trigger={trigger}>
      {(close) => <Editor {...props} close={close} />}
    </Dialog>
  );
}

function Editor({ runId, row, onReplay, close }: EditorProps & { close: () => void }): ReactNode {
  const t = useTranslations("dirty.edit");
  const save = useDirtyEdits(runId, row.id);
  const [edits, setEdits] = useState<DirtyEdits>(row.edits);
  const [column, setColumn] = useState(row.replay?.column ?? row.column);
  const original = row.values.find((it) => it.column === column) ?? row.values[0];
  if (!original) return null;
  const { column: name, hex, cutFrom } = original;
  const edited = Object.hasOwn(edits, name);
  // Only the start of a long value is kept, and to edit that would cut the value unseen.
  const starting = cutFrom === undefined ? original.value : "";
  const value = edited ? (edits[name] ?? null) : starting;
  const set = (next: string | null): void => setEdits({ ...edits, [name]: next });
  const malformed = hex && value !== null && !HEX_BYTES.test(value);
  const help = [
    hex ? t("hexHelp") : t("length", { count: Array.from(value ?? "").length }),
    cutFrom !== undefined && t("cutHelp"),
    original.value?.includes("\r") && t("returnHelp"),
  ];

  function submit(then?: () => void): void {
    save.mutate(edits, {
      onSuccess: () => {
        close();
        then?.();
      },
    });
  }

  return (
    <Form onSubmit={() => submit(onReplay)}>
      <p className="text-muted">{t("help")}</p>
      <SelectField
        label={t("column")}
        choices={row.values.map((it) => ({ value: it.column, label: it.column }))}
        value={name}
        onChange={setColumn}
      />
      <dl className="grid max-h-48 grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-4 gap-y-1.5 overflow-y-auto">
        <dt className="text-muted">{t("original")}</dt>
        <dd>
          <CellValue {...original} />
        </dd>
        {name === row.column && row.targetColumn && (
          <>
            <dt className="text-muted">{t("targetColumn")}</dt>
            <dd className="verbatim">{columnDefinition(row.targetColumn)}</dd>
          </>
        )}
        {edited && (
          <>
            <dt className="text-muted">{t("written")}</dt>
            <dd>
              <CellValue value={value} hex={hex} />
            </dd>
          </>
        )}
      </dl>
      <SqlField
        autoFocus
        label={t("value")}
        help={help.filter(Boolean).join(" ")}
        error={malformed ? t("hexHelp") : undefined}
        placeholder={value === null ? "NULL" : undefined}
        value={value ?? ""}
        onChange={set}
      />
      <div className="flex min-h-9 items-center justify-between">
        <Checkbox label={t("null")} checked={value === null} onChange={(none) => set(none ? null : (starting ?? ""))} />
        {edited && (
          <Button
            variant="quiet"
            onClick={() => setEdits(Object.fromEntries(Object.entries(edits).filter(([it]) => it !== name)))}
          >
            {t("undo")}
          </Button>
        )}
      </div>
      <ErrorNotice error={save.error} />
      <div className="flex flex-wrap justify-end gap-2">
        {onReplay && (
          <Button disabled={save.isPending || malformed} onClick={() => submit()}>
            {t("save")}
          </Button>
        )}
        <Button type="submit" variant="primary" busy={save.isPending}>
          {t(onReplay ? "saveAndReplay" : "save")}
        </Button>
      </div>
    </Form>
  );
}
