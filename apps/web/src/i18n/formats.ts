import type { Locale } from "./locale.ts";

/** Shown where a figure is not known, so that it is never taken for zero. */
const UNKNOWN: Record<Locale, string> = { en: "unknown", "zh-CN": "未知" };

/** Shown where there is nothing to know, such as the rows of a job that has never run. */
export const NOT_APPLICABLE = "—";

export interface Formats {
  count(value: number | null | undefined): string;
  rate(value: number | null | undefined): string;
  compact(value: number | null | undefined): string;
  percent(fraction: number | null): string;
  bytes(value: number | null | undefined): string;
  duration(seconds: number | null | undefined): string;
  clock(instant: string | number): string;
  dateTime(instant: string): string;
}

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/** Times are in the browser's zone, which next-intl's formatter would replace by the server's. */
export function createFormats(locale: Locale): Formats {
  const whole = new Intl.NumberFormat(locale, { maximumFractionDigits: 0 });
  const tenths = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
  const clock = new Intl.DateTimeFormat(locale, { timeStyle: "medium", hourCycle: "h23" });
  const dateTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" });

  function orUnknown(format: (value: number) => string): (value: number | null | undefined) => string {
    return (value) => (value === null || value === undefined ? UNKNOWN[locale] : format(value));
  }

  function inUnit(value: number, unit: string): string {
    return value.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 1 });
  }

  function duration(seconds: number): string {
    if (seconds < 10) return inUnit(seconds, "second");
    const rounded = Math.round(seconds);
    if (rounded < 60) return inUnit(rounded, "second");
    const minutes = Math.floor(rounded / 60);
    if (minutes < 60) return `${inUnit(minutes, "minute")} ${inUnit(rounded % 60, "second")}`;
    const hours = Math.floor(minutes / 60);
    if (hours < 48) return `${inUnit(hours, "hour")} ${inUnit(minutes % 60, "minute")}`;
    return `${inUnit(Math.floor(hours / 24), "day")} ${inUnit(hours % 24, "hour")}`;
  }

  function bytes(value: number): string {
    const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTE_UNITS.length - 1);
    return `${tenths.format(value / 1024 ** power)} ${BYTE_UNITS[power]}`;
  }

  return {
    count: orUnknown(whole.format),
    rate: orUnknown((value) => (value < 10 ? tenths : whole).format(value)),
    compact: orUnknown(new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 }).format),
    percent: orUnknown(new Intl.NumberFormat(locale, { style: "percent", maximumSignificantDigits: 4 }).format),
    bytes: orUnknown(bytes),
    duration: orUnknown(duration),
    clock: (instant) => clock.format(new Date(instant)),
    dateTime: (instant) => dateTime.format(new Date(instant)),
  };
}
