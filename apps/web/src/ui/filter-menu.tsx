import type { ReactNode } from "react";
import type { Choice } from "./choices.tsx";

interface FilterMenuProps<Value> {
  label: string;
  /** Names the choice of no filter. */
  any: string;
  choices: Choice<Value>[];
  value: Value | null;
  onChange: (value: Value | null) => void;
}

export function FilterMenu<Value extends string>(props: FilterMenuProps<Value>): ReactNode {
  const { label, any, choices, value, onChange } = props;
  return (
    <select
      aria-label={label}
      className="control w-auto grow basis-36 sm:w-48 sm:grow-0 sm:basis-auto"
      value={value ?? ""}
      onChange={(event) => onChange((event.target.value as Value) || null)}
    >
      <option value="">{any}</option>
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

/** In order and once each. Pass the filter's present value too, which an address may hold though no row has it. */
export function nameChoices(names: readonly (string | null)[]): Choice<string>[] {
  return [...new Set(names.filter((name) => name !== null))].sort().map((value) => ({ value, label: value }));
}
