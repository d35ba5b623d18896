import clsx from "clsx";
import type { ReactNode } from "react";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  /** For a column of buttons: only a screen reader needs its header. */
  unlabelled?: boolean;
  className?: string;
}

interface DataTableProps<Row> {
  rows: readonly Row[];
  columns: Column<Row>[];
  keyOf: (row: Row) => string;
  /** For short cells, of which a phone fits three across. */
  dense?: boolean;
}

/** On a phone each row becomes a block: the first cell is its title, and the others carry their headers. */
export function DataTable<Row>({ rows, columns, keyOf, dense }: DataTableProps<Row>): ReactNode {
  return (
    <div className="relative overflow-x-auto">
      <table className="w-full max-md:block">
        <thead className="border-b text-xs text-muted max-md:hidden">
          <tr>
            {columns.map(({ header, numeric, unlabelled, className }) => (
              <th
                key={header}
                scope="col"
                className={clsx(
                  "px-3 py-2.5 font-medium whitespace-nowrap first:pl-5 last:pr-5",
                  numeric ? "text-right" : "text-left",
                  className,
                )}
              >
                <span className={clsx(unlabelled && "sr-only")}>{header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="divide-y max-md:block">
          {rows.map((row) => (
            <tr
              key={keyOf(row)}
              className={clsx(
                "gap-x-4 gap-y-2.5 hover:bg-sunken/40 max-md:grid max-md:p-4",
                dense ? "grid-cols-3" : "grid-cols-2",
              )}
            >
              {columns.map(({ header, cell, numeric, unlabelled }, index) => (
                <td
                  key={header}
                  className={clsx(
                    "min-w-0 md:px-3 md:py-3 md:first:pl-5 md:last:pr-5",
                    numeric && "tabular-nums md:text-right",
                    (index === 0 || unlabelled) && "col-span-full",
                  )}
                >
                  {index > 0 && !unlabelled && <div className="mb-0.5 text-xs text-muted md:hidden">{header}</div>}
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
