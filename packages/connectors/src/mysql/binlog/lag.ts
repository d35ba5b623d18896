import type { LogLag, LogPosition } from "@driftless/engine";
import { fileNumber, type Place } from "./place.ts";
import { stateOf } from "./progress.ts";
import { retentionOf } from "./retention.ts";
import type { LogFile, LogServer } from "./server.ts";

function bytesBetween(files: readonly LogFile[], from: Place, to: Place): number | null {
  const [first, last] = [from, to].map(({ file }) => files.findIndex(({ name }) => name === file)) as [number, number];
  if (first < 0 || last < first) return null;
  return Math.max(
    0,
    files.slice(first, last).reduce((sum, { size }) => sum + size, to.offset - from.offset),
  );
}

export class LagGauge {
  private readonly server: LogServer;
  /** Learning when a file was begun takes a connection, and the answer is needed again and again. */
  private begun?: { file: string; seconds: number };

  constructor(server: LogServer) {
    this.server = server;
  }

  async measure(position: LogPosition): Promise<LogLag> {
    const { server } = this;
    const head = await server.head();
    const now = await server.clock();
    const files = await server.files();
    const { place, prepared = {} } = position.server === server.id ? stateOf(position) : {};
    const needed = place ? [place, ...Object.values(prepared)] : [];
    return {
      head: server.mark(head),
      bytes: place ? bytesBetween(files, place, head) : null,
      now,
      purgeInSeconds: await this.purgeInSeconds(files, needed, now),
    };
  }

  /** A file's age counts from its last write, which is about when the next was begun. */
  private async purgeInSeconds(files: LogFile[], needed: Place[], now: number): Promise<number | null> {
    const { seconds, bySize } = await retentionOf(this.server.session);
    if (bySize) return null;
    if (seconds === Number.POSITIVE_INFINITY) return seconds;
    if (needed.length === 0) return null;
    const oldest = Math.min(...needed.map(({ file }) => fileNumber(file)));
    const index = files.findIndex(({ name }) => fileNumber(name) === oldest);
    if (index < 0) return 0;
    const next = files[index + 1]?.name;
    if (next === undefined) return seconds;
    const begun = this.begun?.file === next ? this.begun : { file: next, seconds: await this.server.created(next) };
    this.begun = begun;
    return Math.max(0, begun.seconds + seconds - now / 1000);
  }
}
