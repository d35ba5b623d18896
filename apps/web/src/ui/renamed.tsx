import type { ReactNode } from "react";

/** A table's name in the source, and in the target where that differs. */
export function Renamed({ from, to }: { from: string; to?: string }): ReactNode {
  return (
    <span className="verbatim font-medium">
      {from}
      {to !== undefined && to !== from && <span className="font-normal text-muted"> → {to}</span>}
    </span>
  );
}
