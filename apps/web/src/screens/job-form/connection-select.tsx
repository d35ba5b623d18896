import type { ConnectionResource, Job } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useConnectors } from "@/client/connections.ts";
import { SelectField } from "@/ui/fields.tsx";

export interface ConnectionChoice {
  side: "source" | "target";
  kind: Job["kind"];
  connections: ConnectionResource[];
  /** What the saved job has, which may be a URL and not a saved connection. */
  original: string | undefined;
  value: string;
  onChange: (value: string) => void;
}

export function ConnectionSelect(props: ConnectionChoice & { label: string }): ReactNode {
  const { label, side, kind, connections, original, value, onChange } = props;
  const t = useTranslations();
  const connectors = useConnectors().data;
  const able = connections.filter(({ connector }) =>
    connectors?.find(({ id }) => id === connector)?.abilities[side]?.kinds.includes(kind),
  );
  const offered = [...new Set([original ?? "", ...able.map(({ name }) => name), value])].filter(Boolean);
  const chosen = connections.find(({ name }) => name === value);
  return (
    <SelectField
      label={label}
      error={connectors && chosen && !able.includes(chosen) ? t("form.unable") : undefined}
      help={chosen && <span className="line-clamp-2 font-mono wrap-anywhere">{chosen.url}</span>}
      required
      choices={[
        { value: "", label: t(offered.length > 0 ? "form.chooseConnection" : "connections.empty") },
        ...offered.map((name) => ({ value: name, label: name })),
      ]}
      value={value}
      onChange={onChange}
    />
  );
}
