import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import type { PagedList } from "@/client/pages.ts";
import { Button } from "./button.tsx";

const FIRST_ITEMS = 15;
const FURTHER_ITEMS = 200;

function MoreButton(props: { busy?: boolean; onClick: () => void; children: string }): ReactNode {
  return (
    <div className="border-t p-2 text-center">
      <Button variant="quiet" {...props} />
    </div>
  );
}

/** Asks the server for a list's next page. */
export function LoadMore({ list }: { list: PagedList<unknown> }): ReactNode {
  const t = useTranslations("common");
  return (
    list.hasNextPage && (
      <MoreButton busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
        {t("loadMore")}
      </MoreButton>
    )
  );
}

/** Draws only the start of a list that may have thousands of items. */
export function Shortened<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (shown: Item[]) => ReactNode;
}): ReactNode {
  const t = useTranslations("common");
  const [count, setCount] = useState(FIRST_ITEMS);
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && (
        <MoreButton onClick={() => setCount(count + FURTHER_ITEMS)}>
          {t("showMore", { count: items.length - count })}
        </MoreButton>
      )}
    </>
  );
}
