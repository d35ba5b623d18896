import { type JobRow, jobFacts, lockJob } from "../jobs/job-resource.ts";
import { requireJobAction, requireNoReplay } from "../lifecycle/actions.ts";
import type { Database } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";

/** Keeps batch runs, repairs and other replays away from a job. It lapses by itself if the web app dies. */
export class ReplayTurn {
  readonly #db: Database;
  readonly #name: string;
  readonly #ms: number;
  #until: Date | undefined;

  constructor(db: Database, name: string, ms: number) {
    this.#db = db;
    this.#name = name;
    this.#ms = ms;
  }

  /** Takes the turn or extends it, if a replay is allowed, and gives the job as it is now. */
  async take(): Promise<JobRow> {
    const replayUntil = new Date(Date.now() + this.#ms);
    const job = await this.#db.$transaction(async (tx) => {
      const locked = await lockJob(tx, this.#name);
      if (!locked) throw notFound("job", this.#name);
      requireJobAction("replay", jobFacts(locked));
      if (locked.replayUntil?.getTime() !== this.#until?.getTime()) requireNoReplay(jobFacts(locked));
      await tx.job.updateMany({ where: { id: locked.id }, data: { replayUntil } });
      return locked;
    });
    this.#until = replayUntil;
    return job;
  }

  async release(): Promise<void> {
    if (!this.#until) return;
    await this.#db.job.updateMany({
      where: { name: this.#name, replayUntil: this.#until },
      data: { replayUntil: null },
    });
  }
}
