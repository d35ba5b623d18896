import type { ThroughputSample } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { Area, AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { useFormats } from "@/i18n/use-formats.ts";
import { AXIS, TOOLTIP } from "@/ui/chart-style.ts";
import { pointsOf, type Rate, ticksOf } from "./throughput-points.ts";

export function ThroughputChart({ samples, rate }: { samples: ThroughputSample[]; rate: Rate }): ReactNode {
  const t = useTranslations("throughput");
  const formats = useFormats();
  const inRows = rate === "rowsPerSecond";
  const exact = inRows ? formats.count : formats.bytes;
  const points = pointsOf(samples, rate);
  const peak = points.reduce((most, { value }) => Math.max(most, value ?? 0), 0);
  return (
    <AreaChart
      responsive
      className="h-44 w-full"
      data={points}
      margin={{ top: 8, right: 8, bottom: 0, left: 0 }}
      aria-label={t("summary", { rate: t(rate), peak: exact(peak) })}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        {...AXIS}
        dataKey="at"
        type="number"
        ticks={ticksOf(points)}
        domain={["dataMin", "dataMax"]}
        minTickGap={56}
        tickFormatter={(at) => formats.clock(at)}
      />
      <YAxis
        {...AXIS}
        width={inRows ? 56 : 76}
        tickFormatter={(value) => (inRows ? formats.compact : formats.bytes)(value)}
      />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => formats.clock(Number(at))}
        formatter={(value) => exact(Number(value))}
      />
      <Area
        name={t(rate)}
        dataKey="value"
        type="linear"
        stroke="var(--color-accent)"
        strokeWidth={2}
        fill="var(--color-accent)"
        fillOpacity={0.12}
        isAnimationActive={false}
      />
    </AreaChart>
  );
}
