import { isPattern } from "@driftless/spec";
import { Plus } from "lucide-react";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { Button } from "@/ui/button.tsx";
import { SqlField, TextField } from "@/ui/fields.tsx";
import { Fold } from "@/ui/fold.tsx";
import { rulesOf, setRule, type Tables } from "./table-rules.ts";

export function QueryAdder({ tables, onChange }: { tables: Tables; onChange: (tables: Tables) => void }): ReactNode {
  const t = useTranslations("query");
  const [from, setFrom] = useState("");
  const [query, setQuery] = useState("");
  const rules = rulesOf(tables);
  const unusable = isPattern(from) || rules.some((rule) => rule.from === from);

  function add(): void {
    onChange(setRule(tables, rules.length, { from, query }));
    setFrom("");
    setQuery("");
  }

  return (
    <Fold title={t("title")}>
      <div className="grid gap-4 sm:grid-cols-[15rem_minmax(0,1fr)]">
        <TextField
          label={t("name")}
          help={t("nameHelp")}
          error={unusable ? t("nameUnusable") : undefined}
          className="font-mono"
          value={from}
          onChange={setFrom}
        />
        <SqlField label={t("sql")} help={t("sqlHelp")} value={query} onChange={setQuery} />
      </div>
      <Button icon={Plus} className="w-fit" disabled={!from || !query.trim() || unusable} onClick={add}>
        {t("add")}
      </Button>
    </Fold>
  );
}
