import type { Job } from "@driftless/spec";
import type { TaggedJob } from "@/client/jobs.ts";

export interface StepProps {
  job: Job;
  /** The job as it is saved, when it is being edited. */
  saved: TaggedJob | undefined;
  onChange: (change: Partial<Job>) => void;
}
