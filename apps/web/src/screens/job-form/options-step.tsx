import { DEFAULTS, type Job, jobSchema, LIMITS, writeModeSchema } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useConnectorOf } from "@/client/connections.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { Card } from "@/ui/card.tsx";
import { ChoiceCards } from "@/ui/choices.tsx";
import { NumberField, TextField } from "@/ui/fields.tsx";
import { Fold } from "@/ui/fold.tsx";
import { unlessEmpty } from "./goal.ts";
import type { StepProps } from "./step.ts";
import { StreamOptions } from "./stream-options.tsx";

const SUGGESTED_DIRTY_ROWS = 100;

/** Moves the decimal point without the float's noise: 0.07 * 100 is 7.000000000000001. */
function scaled(value: number | undefined, factor: number): number | undefined {
  return value === undefined ? undefined : Number((value * factor).toPrecision(12));
}

export function OptionsStep({ job, onChange }: StepProps): ReactNode {
  const t = useTranslations("options");
  const possible = useConnectorOf(job.target)?.abilities.target?.writeModes;
  const writeModes = writeModeSchema.options.filter((mode) => possible?.includes(mode) ?? true);
  const dirtyLimits = <DirtyLimits job={job} onChange={(dirty) => onChange({ dirty })} />;
  const tuning = <Tuning speed={job.speed} onChange={(speed) => onChange({ speed })} />;
  if (job.kind === "cdc") {
    return (
      <>
        <StreamOptions job={job} onChange={onChange} />
        {dirtyLimits}
        {tuning}
      </>
    );
  }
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
      {dirtyLimits}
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
      {tuning}
    </>
  );
}

function DirtyLimits({
  job: { dirty, kind },
  onChange,
}: {
  job: Job;
  onChange: (dirty: Job["dirty"]) => void;
}): ReactNode {
  const t = useTranslations("options.dirty");
  const limited = dirty?.maxRows !== undefined || dirty?.maxFraction !== undefined;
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
        <div className="grid auto-cols-fr gap-4 sm:grid-flow-col">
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
          {kind === "cdc" && (
            <TextField
              label={t("window")}
              help={t("windowHelp")}
              error={jobSchema.shape.dirty.safeParse({ window: dirty?.window }).success ? undefined : t("windowHelp")}
              placeholder={DEFAULTS.dirtyWindow}
              value={dirty?.window ?? ""}
              onChange={(window) => onChange(unlessEmpty({ ...dirty, window: window || undefined }))}
            />
          )}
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
