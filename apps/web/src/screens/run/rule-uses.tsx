import { type RuleUses, valueRulesSchema } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";

export const VALUE_RULES = valueRulesSchema.keyof().options;

export function RuleUseCounts({ uses = {} }: { uses: RuleUses | undefined }): ReactNode {
  const t = useTranslations("values");
  return VALUE_RULES.filter((rule) => uses[rule]).map((rule) => (
    <p key={rule} className="text-xs text-muted">
      {t("uses", { rule: t(rule), count: uses[rule] ?? 0 })}
    </p>
  ));
}
