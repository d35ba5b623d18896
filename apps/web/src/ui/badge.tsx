import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONES, type Tone } from "./tone.ts";

export interface BadgeLook {
  tone: Tone;
  icon?: LucideIcon;
}

export function ToneIcon({ tone, icon, className }: BadgeLook & { className?: string }): ReactNode {
  const Icon = icon ?? TONES[tone].icon;
  return <Icon className={clsx(TONES[tone].text, Icon === LoaderCircle && "motion-safe:animate-spin", className)} />;
}

export function Badge({ tone, icon, children }: BadgeLook & { children: ReactNode }): ReactNode {
  return (
    <span
      className={clsx(
        "inline-flex shrink-0 items-center gap-1 rounded-full border py-0.5 pr-2.5 pl-1.5 align-middle text-xs font-medium whitespace-nowrap",
        TONES[tone].text,
        TONES[tone].tint,
      )}
    >
      <ToneIcon tone={tone} icon={icon} className="size-3.5" />
      {children}
    </span>
  );
}
