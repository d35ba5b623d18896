import { isUrl, type Job, type JobState } from "@driftless/spec";
import { CircleDot, CirclePause, CircleSlash, PencilLine } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";

const LOOKS: Record<JobState, BadgeLook> = {
  draft: { tone: "neutral", icon: PencilLine },
  online: { tone: "active", icon: CircleDot },
  paused: { tone: "caution", icon: CirclePause },
  offline: { tone: "neutral", icon: CircleSlash },
};

export function JobStateBadge({ state }: { state: JobState }): ReactNode {
  const t = useTranslations("jobState");
  return <Badge {...LOOKS[state]}>{t(state)}</Badge>;
}

/** A saved connection's name, or a URL without its login and its options. */
export function endpointLabel(endpoint: string): string {
  return isUrl(endpoint) ? endpoint.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "") : endpoint;
}

export function routeOf({ source, shards = {}, target }: Job): string {
  const more = Object.keys(shards).length;
  return `${endpointLabel(source)}${more > 0 ? ` + ${more}` : ""} → ${endpointLabel(target)}`;
}
