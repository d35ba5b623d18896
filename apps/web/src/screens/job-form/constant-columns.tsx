import type { ConstantColumn, TableRule } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { NumberField, SelectField, TextField } from "@/ui/fields.tsx";
import { Fold } from "@/ui/fold.tsx";
import { RowList } from "@/ui/row-list.tsx";
import { TypeField } from "./column-settings.tsx";
import { isConstant, setConstants } from "./table-rules.ts";

interface ConstantColumnsProps {
  /** The job creates tables, so a column can be given a type. */
  typed: boolean;
  rule: TableRule;
  /** The source's columns. */
  all: string[];
  onChange: (rule: TableRule) => void;
}

const FIRST_VALUES = { text: "", integer: 0, true: true, false: false, null: null } as const;
type ValueKind = keyof typeof FIRST_VALUES;

function kindOf(value: ConstantColumn["value"]): ValueKind {
  if (typeof value === "string") return "text";
  return typeof value === "number" ? "integer" : `${value}`;
}

export function ConstantColumns({ typed, rule, all, onChange }: ConstantColumnsProps): ReactNode {
  const t = useTranslations("constants");
  const [initial] = useState(rule.columns?.filter(isConstant) ?? []);
  return (
    <Fold open={initial.length > 0} title={t("title")}>
      <RowList<ConstantColumn>
        initial={initial}
        blank={{ to: "", value: "" }}
        addLabel={t("add")}
        // One without a name yet would only make the preview fail.
        onChange={(rows) =>
          onChange(
            setConstants(
              rule,
              all,
              rows.filter(({ to }) => to !== ""),
            ),
          )
        }
      >
        {(row, set) => (
          <>
            <TextField
              label={t("name")}
              required
              className="font-mono"
              value={row.to}
              onChange={(to) => set({ ...row, to })}
            />
            <SelectField
              label={t("kind")}
              choices={(Object.keys(FIRST_VALUES) as ValueKind[]).map((value) => ({
                value,
                label: t(`kinds.${value}`),
              }))}
              value={kindOf(row.value)}
              onChange={(kind) => set({ ...row, value: FIRST_VALUES[kind] })}
            />
            {typeof row.value === "string" && (
              <TextField label={t("value")} value={row.value} onChange={(value) => set({ ...row, value })} />
            )}
            {typeof row.value === "number" && (
              <NumberField
                label={t("value")}
                required
                value={row.value}
                onChange={(value = 0) => set({ ...row, value })}
              />
            )}
            {typed && <TypeField value={row.type} onChange={(type) => set({ ...row, type })} />}
          </>
        )}
      </RowList>
    </Fold>
  );
}
