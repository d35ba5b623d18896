import { type ChildProcess, fork } from "node:child_process";
import { extname } from "node:path";
import { type Assignment, LEASE_MS, type Outcome } from "@driftless/control";
import { type RunEvent, type RunSummary, type Words, words } from "@driftless/spec";
import { EXIT_LEASE_LAPSED, type FromChild, type StoreAnswer, type StoreCall, type ToChild } from "./messages.ts";

/** Within the 10 s that Docker allows between SIGTERM and SIGKILL. */
const STOP_GRACE_MS = 6000;
/** A process that ignores this many renewals in a row, about a minute's worth, is hung. */
const MAX_UNANSWERED = 60;
const ENTRY = new URL(`./child/main${extname(import.meta.url)}`, import.meta.url);
const PRIVATE_SETTINGS = /^(DATABASE_URL|REDIS_URL|DRIFTLESS_(SECRET_KEY|ADMIN_.*))$/;

export interface TaskListener {
  event(event: RunEvent): void;
  /** Never rejects: the answer holds what went wrong. */
  store(call: StoreCall): Promise<StoreAnswer>;
}

/** A task's process, as its worker sees it. */
export class TaskProcess {
  /** Resolves once the process is gone. */
  readonly outcome: Promise<Outcome>;
  readonly #child: ChildProcess;
  #started = false;
  #summary: RunSummary | undefined;
  #stopDeadline: NodeJS.Timeout | undefined;
  #unanswered = 0;

  constructor(assignment: Assignment, listener: TaskListener) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !PRIVATE_SETTINGS.test(name)));
    this.#child = fork(ENTRY, { env: env as NodeJS.ProcessEnv, stdio: ["ignore", "inherit", "inherit", "ipc"] });
    this.#child.on("message", (message: FromChild) => this.#hear(message, assignment, listener));
    this.outcome = new Promise<Outcome>((resolve) => {
      this.#child.on("error", ({ message }) => {
        resolve({
          kind: "crashed",
          cause: words(`The run's process failed: ${message}.`, `运行进程出错：${message}。`),
        });
      });
      // Unlike "exit", this comes after the last message.
      this.#child.on("close", (code, signal) => resolve(this.#outcomeOf(code, signal)));
    }).finally(() => clearTimeout(this.#stopDeadline));
  }

  renewed(): void {
    if (++this.#unanswered > MAX_UNANSWERED) this.kill();
    else if (this.#started) this.#send({ type: "renewed" });
  }

  /** Asks, and insists after a while. Killing is safe: a chunk, or a group of changes, commits whole or not at all. */
  stop(cancelled = false): void {
    if (this.#stopDeadline) return;
    this.#stopDeadline = setTimeout(() => this.kill(), STOP_GRACE_MS).unref();
    if (this.#started) this.#send({ type: "stop", cancelled });
    else this.kill();
  }

  kill(): void {
    this.#child.kill("SIGKILL");
  }

  #hear(message: FromChild, assignment: Assignment, listener: TaskListener): void {
    this.#unanswered = 0;
    if (message.type === "ready") {
      this.#started = true;
      this.#send({ type: "start", assignment, leaseMs: LEASE_MS });
    } else if (message.type === "store") {
      void listener.store(message).then((answer) => this.#send({ type: "store-done", call: message.call, ...answer }));
    } else if (message.type === "event") {
      if (message.event.event === "finished") this.#summary = message.event;
      else listener.event(message.event);
    }
  }

  /** Sending fails only when the process has ended, which `outcome` reports. */
  #send(message: ToChild): void {
    this.#child.send(message, () => {});
  }

  #outcomeOf(code: number | null, signal: NodeJS.Signals | null): Outcome {
    if (this.#summary) return { kind: "finished", summary: this.#summary };
    if (this.#stopDeadline) return { kind: "stopped" };
    return { kind: "crashed", cause: this.#causeOf(code, signal) };
  }

  #causeOf(code: number | null, signal: NodeJS.Signals | null): Words {
    if (this.#unanswered > MAX_UNANSWERED)
      return words("The run's process hung, and was killed.", "运行进程无响应，已被终止。");
    if (signal) return words(`The run's process was killed by ${signal}.`, `运行进程被 ${signal} 终止。`);
    if (code === EXIT_LEASE_LAPSED) {
      return words(
        "The run's process stopped because its lease was not renewed in time.",
        "租约未能及时续期，运行进程已停止。",
      );
    }
    return words(`The run's process ended with exit code ${code}.`, `运行进程退出，退出码为 ${code}。`);
  }
}
