import clsx from "clsx";
import type { ReactNode } from "react";
import { useFormats } from "@/i18n/use-formats.ts";

interface ProgressBarProps {
  label: string;
  /** Null where the total is not known. */
  fraction: number | null;
  moving: boolean;
}

export function ProgressBar({ label, fraction, moving }: ProgressBarProps): ReactNode {
  const formats = useFormats();
  const percent = fraction === null ? undefined : Math.floor(fraction * 100);
  return (
    <div className="flex items-center gap-2.5">
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent}
        className="h-1.5 grow overflow-hidden rounded-full bg-line"
      >
        <div
          className={clsx(
            "h-full rounded-full transition-[width] duration-1000 ease-linear",
            moving || percent === 100 ? "bg-accent" : "bg-muted",
            percent === undefined && (moving ? "opacity-40 motion-safe:animate-pulse" : "invisible"),
          )}
          style={{ width: `${percent ?? 100}%` }}
        />
      </div>
      <span className="min-w-9 shrink-0 text-right text-xs text-muted tabular-nums">
        {formats.percent(percent === undefined ? null : percent / 100)}
      </span>
    </div>
  );
}
