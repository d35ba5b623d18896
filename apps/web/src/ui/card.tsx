import clsx from "clsx";
import type { ReactNode } from "react";

interface CardProps {
  title?: string;
  help?: string;
  actions?: ReactNode;
  /** Lets a table or a list reach the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, help, actions, flush, children }: CardProps): ReactNode {
  return (
    <section aria-label={title} className="min-w-0 overflow-clip rounded-xl border bg-surface shadow-xs">
      {title && (
        <header className="flex min-h-13 flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-2.5 sm:px-5">
          <div className="min-w-0">
            <h2 className="font-semibold">{title}</h2>
            {help && <p className="mt-0.5 text-muted">{help}</p>}
          </div>
          {actions}
        </header>
      )}
      <div className={clsx(!flush && "flex flex-col gap-4 p-4 sm:p-5")}>{children}</div>
    </section>
  );
}
