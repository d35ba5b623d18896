import type { ReplayResult } from "@driftless/spec";
import { LoaderCircle, X } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import type { DirtyTally } from "@/client/dirty-rows.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { Button } from "@/ui/button.tsx";
import { VisibleText } from "@/ui/cell-value.tsx";
import { Notice } from "@/ui/notice.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";
import type { Tone } from "@/ui/tone.ts";

export const OUTCOME_TONES: Record<ReplayResult["outcome"], Tone> = {
  written: "good",
  superseded: "active",
  outdated: "caution",
  rejected: "bad",
  busy: "caution",
};

interface TallyProps {
  tally: DirtyTally;
  pending: boolean;
  error: Error | null;
  onClose: () => void;
}

/** What the last action did. It stays in view, since the rows that it was for may be far down the page, or gone. */
export function TallyNotice({ tally: { action, count, outcomes }, pending, error, onClose }: TallyProps): ReactNode {
  const t = useTranslations();
  const formats = useFormats();
  const say = useWords();
  const { written, ...others } = outcomes;
  const stillOpen = others.outdated ?? others.rejected ?? others.busy;
  const done = action === "replay" ? (written?.count ?? 0) : count;
  const close = !pending && (
    <Button variant="quiet" icon={X} label={t("common.close")} className="absolute top-2 right-2" onClick={onClose} />
  );
  return (
    <div className="sticky bottom-3 z-10 flex flex-col gap-2 rounded-xl bg-surface shadow-lg">
      <Notice
        tone={pending ? "active" : stillOpen || error || count === 0 ? "caution" : "good"}
        icon={pending ? LoaderCircle : undefined}
        title={pending ? t("dirty.working", { count }) : t(`dirty.${action}.done`, { count: done })}
      >
        {Object.values(others).map(({ count: rows, first }) => (
          <p key={first.outcome} className="line-clamp-3 wrap-anywhere">
            <span className="font-medium">
              {t(`dirty.outcome.${first.outcome}`)} × {formats.count(rows)}
            </span>
            {" · "}
            <VisibleText text={rows > 1 ? t("dirty.suchAs", { message: say(first.message) }) : say(first.message)} />
          </p>
        ))}
      </Notice>
      {close}
      <ErrorNotice error={error} />
    </div>
  );
}
