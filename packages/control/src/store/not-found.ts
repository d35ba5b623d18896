import { DriftlessError, words } from "@driftless/spec";

const KINDS = { job: "任务", run: "运行", connection: "连接", token: "令牌", reset: "待执行的重置" } as const;

export function notFound(kind: keyof typeof KINDS, name: string): DriftlessError {
  return new DriftlessError({
    code: `${kind}-not-found`,
    side: "job",
    message: words(`There is no ${kind} "${name}".`, `不存在${KINDS[kind]}“${name}”。`),
    hint: words("Check the spelling. It may have been deleted.", "请检查拼写；它也可能已被删除。"),
  });
}
