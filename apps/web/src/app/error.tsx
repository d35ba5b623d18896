"use client";

import type { ReactNode } from "react";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

export default function ErrorPage({ error, reset }: { error: Error; reset: () => void }): ReactNode {
  return (
    <main className="mx-auto max-w-xl px-4 py-24">
      <ErrorNotice error={error} onRetry={reset} />
    </main>
  );
}
