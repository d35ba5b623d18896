import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";

interface VirtualListProps<Item> {
  label: string;
  items: readonly Item[];
  className: string;
  children: (item: Item, index: number) => ReactNode;
}

/** A scrolling list that draws only the rows in view. */
export function VirtualList<Item>({ label, items, className, children }: VirtualListProps<Item>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 42,
    overscan: 10,
  });
  return (
    <div ref={scroller} className={`overflow-y-auto ${className}`}>
      <ul aria-label={label} className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ key, index, start }) => (
          <li
            key={key}
            ref={virtualizer.measureElement}
            data-index={index}
            aria-posinset={index + 1}
            aria-setsize={items.length}
            className="absolute inset-x-0"
            style={{ top: start }}
          >
            {children(items[index] as Item, index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
