import { type Check, type Problem, type Words, words } from "@driftless/spec";

const TITLES: Record<Check["id"], Words> = {
  source: words("Connection to the source", "源端连接"),
  target: words("Connection to the target", "目标端连接"),
  tables: words("Tables and filters", "表与过滤条件"),
  columns: words("Columns and types", "列与类型"),
  privileges: words("Privileges", "权限"),
  keys: words("Keys and indexes", "主键与索引"),
  resume: words("Resuming after an interruption", "中断后续传"),
  log: words("The source's change log", "源端变更日志"),
  load: words("The source's load", "源端负载"),
  retention: words("How long the log is kept", "日志保留时长"),
};

/** Collects findings. A check that never ran is left out, and so never shows as passed. */
export class Checklist {
  private readonly ran = new Set<Check["id"]>();
  private readonly findings: Check[] = [];

  mark(...ids: Check["id"][]): void {
    for (const id of ids) this.ran.add(id);
  }

  add(id: Check["id"], status: "warning" | "failed", problem: Problem | undefined): void {
    this.mark(id);
    if (problem) this.findings.push({ id, status, title: TITLES[id], problem });
  }

  get checks(): Check[] {
    return (Object.keys(TITLES) as Check["id"][]).flatMap((id): Check[] => {
      const found = this.findings.filter((check) => check.id === id);
      return found.length > 0 || !this.ran.has(id) ? found : [{ id, status: "passed", title: TITLES[id] }];
    });
  }

  problems(status: "warning" | "failed"): Problem[] {
    return this.checks.flatMap((check) => (check.status === status && check.problem ? [check.problem] : []));
  }
}
