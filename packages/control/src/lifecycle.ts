import {
  DriftlessError,
  type Job,
  type JobAction,
  type JobState,
  type RunAction,
  type RunBrief,
  type RunState,
  type Words,
  words,
} from "@driftless/spec";

export interface JobFacts {
  state: JobState;
  kind: Job["kind"];
  incremental: boolean;
  lastRunState: RunState | undefined;
  lastRunKind: Job["kind"] | undefined;
  lastRunEndless: boolean;
  /** The request that its run has stopped to wait for. */
  awaits: "approve" | "copy" | undefined;
}

export interface RunFacts {
  state: RunState;
  cancelRequested: boolean;
  latest: boolean;
  jobState: JobState;
  /** The job is still of the kind that it was for this run. */
  sameKind: boolean;
}

/** A reason why an action is not allowed, with the words that tell the caller so. */
interface Obstacle<Facts> {
  applies(facts: Facts): boolean;
  code: string;
  message: Words;
  hint: Words;
}

export function isActive(state: RunState | undefined): boolean {
  return state === "queued" || state === "running";
}

/** A run that does not end by itself: CDC, or polling. */
export function isEndless({ kind, polls }: Pick<RunBrief, "kind" | "polls">): boolean {
  return kind === "cdc" || polls;
}

/** Whether the run starts again for an edit or a request. Any other leaves them to the next. */
export function takesChanges(run: Pick<RunBrief, "kind" | "polls" | "state" | "cancelRequested">): boolean {
  return isEndless(run) && isActive(run.state) && !run.cancelRequested;
}

const NOT_ONLINE = {
  code: "job-not-online",
  message: words("The job is not online.", "该任务未上线。"),
  hint: words("Save it again, not as a draft.", "请重新保存，且不要存为草稿。"),
};

const PAUSED = {
  code: "job-paused",
  message: words("The job is paused.", "该任务已暂停。"),
  hint: words("Resume the job to go on.", "请恢复该任务以继续。"),
};

const NO_STREAM: Obstacle<JobFacts> = {
  applies: ({ kind, lastRunKind }) => kind !== "cdc" || lastRunKind !== "cdc",
  code: "job-not-streaming",
  message: words("This is only for a CDC job that has been started.", "此操作只适用于已启动过的 CDC 任务。"),
  hint: words(
    "Start a CDC job first. A batch run can be cancelled and resumed.",
    "请先启动 CDC 任务。批量运行可以取消和继续。",
  ),
};

const DRAFT: Obstacle<JobFacts> = { ...NOT_ONLINE, applies: ({ state }) => state !== "online" && state !== "paused" };
const JOB_PAUSED: Obstacle<JobFacts> = { ...PAUSED, applies: ({ state }) => state === "paused" };

const RUN_ACTIVE: Obstacle<JobFacts> = {
  applies: ({ lastRunState }) => isActive(lastRunState),
  code: "run-active",
  message: words("A run of this job is queued or running.", "该任务有一次运行正在排队或执行。"),
  hint: words("Wait for it to end, or pause or cancel it.", "请等它结束，或先暂停或取消它。"),
};

/** The transition table. The API's `actions` and its refusals both come from here. */
const JOB_ACTIONS: Record<JobAction, Obstacle<JobFacts>[]> = {
  run: [JOB_PAUSED, DRAFT, RUN_ACTIVE],
  edit: [],
  delete: [RUN_ACTIVE],
  pause: [
    NO_STREAM,
    JOB_PAUSED,
    {
      applies: ({ lastRunState }) => !isActive(lastRunState),
      code: "run-ended",
      message: words("The job is not running.", "该任务没有在运行。"),
      hint: words("There is nothing to pause.", "无需暂停。"),
    },
  ],
  resume: [
    NO_STREAM,
    {
      applies: ({ state }) => state !== "paused",
      code: "job-not-paused",
      message: words("The job is not paused.", "该任务没有暂停。"),
      hint: words("If it has stopped, start a run.", "如果它已停止，请开始一次运行。"),
    },
  ],
  approve: [
    DRAFT,
    {
      applies: ({ awaits }) => awaits !== "approve",
      code: "nothing-to-approve",
      message: words("Nothing waits for approval.", "没有等待批准的事项。"),
      hint: words("Approve once the job's run has stopped to ask for it.", "请在运行停下来等待批准之后再批准。"),
    },
  ],
  copy: [NO_STREAM, DRAFT],
  suspend: [NO_STREAM, DRAFT],
  reset: [
    {
      applies: ({ incremental }) => !incremental,
      code: "job-not-incremental",
      message: words("Only an incremental batch job has a position to reset.", "只有增量批量任务才有可重置的位点。"),
      hint: words(
        "Any other batch job reads every row at each run. Ask a CDC job to copy again.",
        "其他批量任务每次都会读取全部数据；CDC 任务请使用重新复制。",
      ),
    },
    DRAFT,
  ],
};

/** An endless run takes each edit at once, so it can become neither a draft nor another kind of job. */
export function requireEdit(facts: JobFacts, kind: Job["kind"], draft: boolean): void {
  requireJobAction("edit", facts);
  if (kind !== facts.kind || (draft && facts.lastRunEndless)) refuseIfBarred([RUN_ACTIVE], facts);
}

const RUN_ACTIONS: Record<RunAction, Obstacle<RunFacts>[]> = {
  cancel: [
    {
      applies: ({ state }) => !isActive(state),
      code: "run-ended",
      message: words("The run has already ended.", "该运行已经结束。"),
      hint: words("There is nothing to cancel.", "无需取消。"),
    },
    {
      applies: ({ cancelRequested }) => cancelRequested,
      code: "run-cancelling",
      message: words("The run is already being cancelled.", "该运行正在取消中。"),
      hint: words("Wait for it to stop.", "请等待它停止。"),
    },
  ],
  resume: [
    {
      applies: ({ state }) => state !== "failed" && state !== "cancelled",
      code: "run-not-resumable",
      message: words("Only a failed or cancelled run can be resumed.", "只有失败或已取消的运行才能继续。"),
      hint: words("Once it has ended, start a new run.", "请在它结束后开始一次新的运行。"),
    },
    {
      applies: ({ latest }) => !latest,
      code: "run-superseded",
      message: words("The job has run again since this run.", "此后该任务又运行过。"),
      hint: words("Resume the job's latest run, or start a new one.", "请继续该任务最近的一次运行，或开始新的运行。"),
    },
    {
      applies: ({ sameKind }) => !sameKind,
      code: "run-not-resumable",
      message: words("The job is of another kind than it was for this run.", "该任务的类型已与此次运行不同。"),
      hint: words("Start a new run.", "请开始新的运行。"),
    },
    { ...PAUSED, applies: ({ jobState }) => jobState === "paused" },
    { ...NOT_ONLINE, applies: ({ jobState }) => jobState !== "online" },
  ],
};

function allowed<Action extends string, Facts>(table: Record<Action, Obstacle<Facts>[]>, facts: Facts): Action[] {
  return (Object.keys(table) as Action[]).filter((action) => !table[action].some((it) => it.applies(facts)));
}

function refuseIfBarred<Facts>(obstacles: Obstacle<Facts>[], facts: Facts): void {
  const obstacle = obstacles.find((it) => it.applies(facts));
  if (!obstacle) return;
  throw new DriftlessError({ code: obstacle.code, side: "job", message: obstacle.message, hint: obstacle.hint });
}

export function jobActions(facts: JobFacts): JobAction[] {
  return allowed(JOB_ACTIONS, facts);
}

export function runActions(facts: RunFacts): RunAction[] {
  return allowed(RUN_ACTIONS, facts);
}

export function requireJobAction(action: JobAction, facts: JobFacts): void {
  refuseIfBarred(JOB_ACTIONS[action], facts);
}

export function requireRunAction(action: RunAction, facts: RunFacts): void {
  refuseIfBarred(RUN_ACTIONS[action], facts);
}

/** The codes of all refusals: each means that the request conflicts with the present state. */
export const REFUSAL_CODES: ReadonlySet<string> = new Set(
  [...Object.values(JOB_ACTIONS), ...Object.values(RUN_ACTIONS)].flat().map(({ code }) => code),
);
