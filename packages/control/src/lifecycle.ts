import {
  DriftlessError,
  type JobAction,
  type JobState,
  type RunAction,
  type RunState,
  type Words,
  words,
} from "@driftless/spec";

export interface JobFacts {
  state: JobState;
  lastRunState: RunState | undefined;
}

export interface RunFacts {
  state: RunState;
  cancelRequested: boolean;
  latest: boolean;
  jobState: JobState;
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

const NOT_ONLINE = {
  code: "job-not-online",
  message: words("The job is not online.", "该任务未上线。"),
  hint: words("Save it again, not as a draft.", "请重新保存，且不要存为草稿。"),
};

const RUN_ACTIVE: Obstacle<JobFacts> = {
  applies: ({ lastRunState }) => isActive(lastRunState),
  code: "run-active",
  message: words("A run of this job is queued or running.", "该任务有一次运行正在排队或执行。"),
  hint: words("Wait for it to end, or cancel it.", "请等它结束，或先取消它。"),
};

/** The transition table. The API's `actions` and its refusals both come from here. */
const JOB_ACTIONS: Record<JobAction, Obstacle<JobFacts>[]> = {
  run: [{ ...NOT_ONLINE, applies: ({ state }) => state !== "online" }, RUN_ACTIVE],
  edit: [],
  delete: [RUN_ACTIVE],
};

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
