import { type CopiedColumn, copiedColumnSchema } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { VALUE_RULES } from "@/screens/run/rule-uses.tsx";
import { SelectField, TextField } from "@/ui/fields.tsx";
import { unlessEmpty } from "./goal.ts";

const SWITCHES = { job: undefined, on: true, off: false } as const;

export function TypeField(props: {
  value: string | undefined;
  onChange: (type: string | undefined) => void;
}): ReactNode {
  const t = useTranslations("columnSettings");
  return (
    <TextField
      label={t("type")}
      error={copiedColumnSchema.shape.type.safeParse(props.value).success ? undefined : t("typeRule")}
      placeholder={t("automatic")}
      className="font-mono"
      value={props.value ?? ""}
      onChange={(typed) => props.onChange(typed || undefined)}
    />
  );
}

interface ColumnSettingsProps extends Pick<CopiedColumn, "type" | "values"> {
  /** The job creates tables, so the column can be given a type. */
  typed: boolean;
  onChange: (change: Partial<CopiedColumn>) => void;
}

export function ColumnSettings({ typed, type, values, onChange }: ColumnSettingsProps): ReactNode {
  const t = useTranslations();
  return (
    <div className="col-span-full grid gap-3 py-2 sm:grid-cols-3 sm:pl-6.5">
      {typed && <TypeField value={type} onChange={(text) => onChange({ type: text })} />}
      {VALUE_RULES.map((rule) => (
        <SelectField
          key={rule}
          label={t(`values.${rule}`)}
          choices={(["job", "on", "off"] as const).map((value) => ({ value, label: t(`columnSettings.${value}`) }))}
          value={values?.[rule] === undefined ? "job" : values[rule] ? "on" : "off"}
          onChange={(choice) => onChange({ values: unlessEmpty({ ...values, [rule]: SWITCHES[choice] }) })}
        />
      ))}
    </div>
  );
}
