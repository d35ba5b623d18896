import { ChevronLeft, ChevronRight } from "lucide-react";
import { useTranslations } from "next-intl";
import { parseAsArrayOf, parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { PAGE_ROWS } from "@/client/pages.ts";
import { Button } from "./button.tsx";

/** The cursors of the pages passed so far, since the API pages only forwards. */
export const PAGES_PASSED = parseAsArrayOf(parseAsString).withDefault([]);

interface PagerProps {
  shown: number;
  /** Left out where it is not known. */
  total?: number;
  nextCursor: string | null;
  busy: boolean;
  /** The id of the element that begins the list. */
  listId: string;
}

/** Turns the pages of a list whose place is `?after=` in the address. */
export function Pager({ shown, total, nextCursor, busy, listId }: PagerProps): ReactNode {
  const t = useTranslations("paging");
  const [after, setAfter] = useQueryState("after", PAGES_PASSED.withOptions({ history: "push" }));
  const range = { from: after.length * PAGE_ROWS + 1, to: after.length * PAGE_ROWS + shown };

  function turnTo(cursors: string[]): void {
    void setAfter(cursors);
    document.getElementById(listId)?.scrollIntoView();
  }

  return (
    <nav aria-label={t("title")} className="flex items-center gap-2 px-4 py-3 sm:px-5">
      <p className="grow text-muted">{total === undefined ? t("range", range) : t("rangeOf", { ...range, total })}</p>
      <Button
        icon={ChevronLeft}
        label={t("previous")}
        disabled={after.length === 0}
        onClick={() => turnTo(after.slice(0, -1))}
      />
      <Button
        icon={ChevronRight}
        label={t("next")}
        disabled={!nextCursor}
        busy={busy}
        onClick={() => nextCursor && turnTo([...after, nextCursor])}
      />
    </nav>
  );
}
