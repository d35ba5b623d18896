import clsx from "clsx";
import type { ReactNode } from "react";
import { type BadgeLook, ToneIcon } from "./badge.tsx";
import { TONES } from "./tone.ts";

interface NoticeProps extends BadgeLook {
  title: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, icon, title, action, children }: NoticeProps): ReactNode {
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex flex-wrap items-center gap-3 rounded-xl border p-4", TONES[tone].tint)}
    >
      <div className="flex min-w-0 grow basis-72 gap-3">
        <ToneIcon tone={tone} icon={icon} className="size-5" />
        <div className="flex min-w-0 grow flex-col gap-1.5">
          <p className="font-semibold">{title}</p>
          {children}
        </div>
      </div>
      {action}
    </div>
  );
}
