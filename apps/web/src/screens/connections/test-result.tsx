import type { ServerInfo } from "@driftless/spec";
import type { UseMutationResult } from "@tanstack/react-query";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { Notice } from "@/ui/notice.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

export function TestResult({ test }: { test: Pick<UseMutationResult<ServerInfo>, "data" | "error"> }): ReactNode {
  const t = useTranslations("connections");
  if (!test.data) return <ErrorNotice error={test.error} />;
  const { version, encrypted } = test.data;
  return <Notice tone="good" title={t(encrypted ? "connectedEncrypted" : "connectedPlain", { version })} />;
}
