import { useFormatter, useNow } from "next-intl";
import type { ReactNode } from "react";
import { useFormats } from "@/i18n/use-formats.ts";

export function Ago({ instant }: { instant: string }): ReactNode {
  const then = new Date(instant);
  // Never "in 2 seconds" for a past event, whatever the two clocks say.
  const now = Math.max(useNow({ updateInterval: 5000 }).getTime(), then.getTime() + 1000);
  return (
    <time dateTime={instant} title={useFormats().dateTime(instant)} className="whitespace-nowrap">
      {useFormatter().relativeTime(then, now)}
    </time>
  );
}
