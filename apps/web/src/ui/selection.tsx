import { API_LIMITS } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { Checkbox } from "./choices.tsx";

export interface Selection<Item> {
  items: Item[];
  has: (item: Item) => boolean;
  set: (items: readonly Item[], chosen: boolean) => void;
  clear: () => void;
}

/** Lasts from page to page, and empties when `scope` changes, so that nothing is acted on that a filter hides. */
export function useSelection<Item extends { id: string }>(scope: string): Selection<Item> {
  const [state, setState] = useState({ scope, items: [] as Item[] });
  if (state.scope !== scope) setState({ scope, items: [] });
  const { items } = state;
  return {
    items,
    has: (item) => items.some(({ id }) => id === item.id),
    set: (changed, chosen) => {
      const others = items.filter((item) => !changed.some(({ id }) => id === item.id));
      setState({ scope, items: chosen ? [...others, ...changed].slice(0, API_LIMITS.pageItems) : others });
    },
    clear: () => setState({ scope, items: [] }),
  };
}

interface SelectionBarProps<Item> {
  selection: Selection<Item>;
  page: readonly Item[];
  /** What can be done with the chosen items. */
  children: ReactNode;
}

export function SelectionBar<Item>({ selection, page, children }: SelectionBarProps<Item>): ReactNode {
  const t = useTranslations("selection");
  const count = selection.items.length;
  return (
    <div className="sticky top-0 z-10 flex min-h-14 flex-wrap items-center gap-x-4 gap-y-2 bg-sunken px-4 py-2 sm:px-5">
      <Checkbox
        label={t("page")}
        checked={page.length > 0 && page.every(selection.has)}
        disabled={page.length === 0}
        onChange={(chosen) => selection.set(page, chosen)}
      />
      <span role="status" className="grow text-muted">
        {count > 0 && t(count === API_LIMITS.pageItems ? "most" : "count", { count })}
      </span>
      <div className="flex flex-wrap gap-2">{children}</div>
    </div>
  );
}

interface ChooseBoxProps<Item> {
  selection: Selection<Item>;
  item: Item;
  name: string;
}

export function ChooseBox<Item>({ selection, item, name }: ChooseBoxProps<Item>): ReactNode {
  const t = useTranslations("selection");
  return (
    <input
      type="checkbox"
      className="scroll-mt-28"
      aria-label={t("choose", { name })}
      checked={selection.has(item)}
      onChange={(event) => selection.set([item], event.target.checked)}
    />
  );
}
