import { Plus, X } from "lucide-react";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { Button } from "./button.tsx";

interface RowListProps<Row> {
  /** Read once. From then on the list holds the rows, half-filled ones too. */
  initial: readonly Row[];
  blank: Row;
  addLabel: string;
  most?: number;
  onChange: (rows: Row[]) => void;
  /** Draws one row's fields. */
  children: (row: Row, set: (row: Row) => void, earlier: Row[]) => ReactNode;
}

/** Rows of fields that can be added and removed. */
export function RowList<Row>({ initial, blank, addLabel, most, onChange, children }: RowListProps<Row>): ReactNode {
  const t = useTranslations("common");
  const [items, setItems] = useState(initial.map((row, id) => ({ id, row })));
  const rows = items.map(({ row }) => row);

  function change(next: typeof items): void {
    setItems(next);
    onChange(next.map(({ row }) => row));
  }

  return (
    <div className="flex flex-col gap-3">
      {items.map(({ id, row }, index) => (
        <div key={id} className="flex gap-2">
          <div className="grid min-w-0 grow auto-cols-fr gap-3 sm:grid-flow-col">
            {children(row, (changed) => change(items.with(index, { id, row: changed })), rows.slice(0, index))}
          </div>
          <Button
            variant="quiet"
            icon={X}
            label={t("removeRow", { number: index + 1 })}
            className="mt-6.5"
            onClick={() => change(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button
        icon={Plus}
        className="w-fit"
        disabled={items.length === most}
        onClick={() => change([...items, { id: (items.at(-1)?.id ?? 0) + 1, row: blank }])}
      >
        {addLabel}
      </Button>
    </div>
  );
}
