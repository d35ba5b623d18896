import { DEFAULTS, type Job, LIMITS, writeModeSchema } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useConnectorOf } from "@/client/connections.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { Card } from "@/ui/card.tsx";
import { ChoiceCards } from "@/ui/choices.tsx";
import { NumberField } from "@/ui/fields.tsx";
import { Fold } from "@/ui/fold.tsx";
import type { StepProps } from "./step.ts";

const SUGGESTED_DIRTY_ROWS = 100;

/** A group of settings with nothing in it is left out of the job. */
function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.values(group).some((value) => value !== undefined) ? group : undefined;
}

/** Moves the decimal point without the float's noise: 0.07 * 100 is 7.000000000000001. */
function scaled(value: number | undefined, factor: number): number | undefined {
  return value === undefined ? undefined : Number((value * factor).toPrecision(12));
}

export function OptionsStep({ job, onChange }: StepProps): ReactNode {
  const t = useTranslations("options");
  const possible = useConnectorOf(job.target)?.abilities.target?.writeModes;
  const writeModes = writeModeSchema.options.filter((mode) => possible?.includes(mode) ?? true);
  return (
    <>
      <Card title={t("write.title")}>
        <ChoiceCards
          label={t("write.title")}
          choices={writeModes.map((value) => ({ value, label: t(`write.${value}`), help: t(`write.${value}Help`) }))}
          value={job.write ?? DEFAULTS.write}
          onChange={(write) => onChange({ write })}
        />
      </Card>
      <DirtyLimits dirty={job.dirty} onChange={(dirty) => onChange({ dirty })} />
      <Card title={t("verify.title")}>
        <ChoiceCards
          label={t("verify.title")}
          choices={(["totals", "none"] as const).map((value) => ({
            value,
            label: t(`verify.${value}`),
            help: t(`verify.${value}Help`),
          }))}
          value={job.verify ?? DEFAULTS.verify}
          onChange={(verify) => onChange({ verify })}
        />
      </Card>
      <Tuning speed={job.speed} onChange={(speed) => onChange({ speed })} />
    </>
  );
}

function DirtyLimits({ dirty, onChange }: { dirty: Job["dirty"]; onChange: (dirty: Job["dirty"]) => void }): ReactNode {
  const t = useTranslations("options.dirty");
  const limited = dirty !== undefined && unlessEmpty(dirty) !== undefined;
  const [tolerant, setTolerant] = useState(limited);
  return (
    <Card title={t("title")} help={t("help")}>
      <ChoiceCards
        label={t("title")}
        choices={(["stop", "keep"] as const).map((value) => ({ value, label: t(value), help: t(`${value}Help`) }))}
        value={tolerant ? "keep" : "stop"}
        onChange={(choice) => {
          setTolerant(choice === "keep");
          onChange(choice === "keep" ? { maxRows: SUGGESTED_DIRTY_ROWS } : undefined);
        }}
      />
      {tolerant && (
        <div className="grid gap-4 sm:grid-cols-2">
          <NumberField
            label={t("maxRows")}
            help={t("maxRowsHelp")}
            error={limited ? undefined : t("needsLimit")}
            min={0}
            value={dirty?.maxRows}
            onChange={(maxRows) => onChange(unlessEmpty({ ...dirty, maxRows }))}
          />
          <NumberField
            label={t("maxFraction")}
            help={t("maxFractionHelp")}
            min={0}
            max={100}
            step="any"
            value={scaled(dirty?.maxFraction, 100)}
            onChange={(percent) => onChange(unlessEmpty({ ...dirty, maxFraction: scaled(percent, 0.01) }))}
          />
        </div>
      )}
    </Card>
  );
}

function Tuning({ speed, onChange }: { speed: Job["speed"]; onChange: (speed: Job["speed"]) => void }): ReactNode {
  const t = useTranslations("options.speed");
  const formats = useFormats();
  const [tunedBefore] = useState(speed !== undefined);
  const fields = [
    { name: "channels", placeholder: String(DEFAULTS.channels), max: LIMITS.channels },
    { name: "chunkRows", placeholder: String(DEFAULTS.chunkRows) },
    { name: "rowsPerSecond", placeholder: t("unlimited") },
    { name: "bytesPerSecond", placeholder: t("unlimited") },
  ] as const;
  return (
    <Card>
      <Fold open={tunedBefore} title={t("title")}>
        <div className="grid gap-4 sm:grid-cols-2 lg:grid-cols-4">
          {fields.map(({ name, ...input }) => (
            <NumberField
              {...input}
              key={name}
              label={t(name)}
              help={name === "bytesPerSecond" && speed?.[name] ? `${formats.bytes(speed[name])}/s` : t(`${name}Help`)}
              min={1}
              value={speed?.[name]}
              onChange={(value) => onChange(unlessEmpty({ ...speed, [name]: value }))}
            />
          ))}
        </div>
      </Fold>
    </Card>
  );
}
