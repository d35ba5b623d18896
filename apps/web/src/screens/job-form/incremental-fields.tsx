import { type Incremental, incrementalSchema, type Job } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { TextField } from "@/ui/fields.tsx";

interface IncrementalFieldsProps {
  value: Incremental;
  /** Left out for a table's own settings, which come a step before the write mode is chosen. */
  write?: Job["write"];
  onChange: (value: Incremental) => void;
}

export function IncrementalFields({ value, write, onChange }: IncrementalFieldsProps): ReactNode {
  const t = useTranslations("incremental");
  const { column, lookBack, start } = value;

  function lookBackError(): string | undefined {
    if (lookBack === undefined) return undefined;
    if (!incrementalSchema.shape.lookBack.safeParse(lookBack).success) return t("lookBackHelp");
    return write === "append" ? t("needsUpsert") : undefined;
  }

  return (
    <div className="grid gap-4 sm:grid-cols-3">
      <TextField
        label={t("column")}
        help={t("columnHelp")}
        error={write === "overwrite" ? t("notOverwrite") : undefined}
        required
        placeholder="updated_at"
        className="font-mono"
        value={column}
        onChange={(typed) => onChange({ ...value, column: typed })}
      />
      <TextField
        label={t("lookBack")}
        help={t("lookBackHelp")}
        error={lookBackError()}
        value={String(lookBack ?? "")}
        onChange={(typed) =>
          onChange({ ...value, lookBack: /^[1-9]\d*$/.test(typed) ? Number(typed) : typed || undefined })
        }
      />
      <TextField
        label={t("start")}
        help={t("startHelp")}
        className="font-mono"
        value={String(start ?? "")}
        onChange={(typed) => onChange({ ...value, start: typed || undefined })}
      />
    </div>
  );
}
