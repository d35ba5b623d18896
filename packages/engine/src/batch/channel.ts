import { isDriftlessError, type Problem } from "@driftless/spec";
import pRetry from "p-retry";
import type { Source } from "../contracts/source.ts";
import type { Target } from "../contracts/target.ts";
import type { ResolvedJob } from "../host.ts";
import { openSource, openTarget } from "../sessions.ts";

/** With the back-off below, about three minutes of trying. */
export const RETRIES = 11;

export interface ChannelHooks {
  /** Called before each wait, and with nothing once the task has got through or given up. */
  onRetry(channel: Channel, fault?: Problem): void;
  /** Called with each new session to the target, before any task uses it. */
  onTarget(target: Target): Promise<void>;
}

/** A session to each side, opened when first needed. It runs one task at a time. */
export class Channel {
  private readonly resolved: ResolvedJob;
  private readonly signal: AbortSignal;
  private readonly hooks: ChannelHooks;
  private openSource?: Source;
  private openTarget?: Target;

  constructor(resolved: ResolvedJob, signal: AbortSignal, hooks: ChannelHooks) {
    this.resolved = resolved;
    this.signal = signal;
    this.hooks = hooks;
  }

  async source(): Promise<Source> {
    this.openSource ??= await openSource(this.resolved.source, this.resolved.connectors, this.signal);
    return this.openSource;
  }

  async target(): Promise<Target> {
    if (!this.openTarget) {
      this.openTarget = await openTarget(this.resolved.target, this.resolved.connectors, this.signal);
      await this.hooks.onTarget(this.openTarget);
    }
    return this.openTarget;
  }

  /** Runs a task, and after a passing fault runs it again on new sessions. So every task must be safe to repeat. */
  async run<Result>(task: () => Promise<Result>, retries: number = RETRIES): Promise<Result> {
    try {
      return await pRetry(task, {
        retries,
        minTimeout: 250,
        maxTimeout: 30_000,
        randomize: true,
        signal: this.signal,
        onFailedAttempt: () => this.close(),
        shouldRetry: ({ error }) => {
          if (!isDriftlessError(error) || !error.problem.retryable || this.signal.aborted) return false;
          this.hooks.onRetry(this, error.problem);
          return true;
        },
      });
    } finally {
      this.hooks.onRetry(this);
    }
  }

  close(): void {
    this.openSource?.close();
    this.openTarget?.close();
    this.openSource = this.openTarget = undefined;
  }
}
