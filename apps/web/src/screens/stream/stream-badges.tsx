import type { RunBrief } from "@driftless/spec";
import { ShieldAlert, ShieldCheck, ShieldEllipsis, ShieldQuestion } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { VerdictBadge } from "@/screens/run/run-badges.tsx";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";
import { type Consistency, consistencyOf } from "./consistency.ts";

export const CONSISTENCY_LOOKS: Record<Consistency, BadgeLook> = {
  consistent: { tone: "good", icon: ShieldCheck },
  exceptions: { tone: "caution", icon: ShieldAlert },
  behind: { tone: "caution", icon: ShieldAlert },
  notYet: { tone: "active", icon: ShieldEllipsis },
  unknown: { tone: "neutral", icon: ShieldQuestion },
};

/** Answers "is the data right?" for a run of either kind. */
export function DataBadge({ run }: { run: RunBrief | null }): ReactNode {
  const t = useTranslations("stream.consistency");
  if (run?.kind !== "cdc") return <VerdictBadge verdict={run?.verdict ?? null} />;
  const consistency = consistencyOf(run.stream);
  return <Badge {...CONSISTENCY_LOOKS[consistency]}>{t(consistency)}</Badge>;
}
