import { isDriftlessError } from "@driftless/spec";
import { Contents, type Interpreter } from "./contents.ts";
import { Framer, type Transaction } from "./framer.ts";
import { FILE_START, fileNumber, type Place } from "./place.ts";
import { Progress } from "./progress.ts";
import type { LogServer } from "./server.ts";
import { walk } from "./walk.ts";

/** The size of a read from the socket, all of which one held event keeps alive. */
const CHUNK_BYTES = 65_536;

/** Finds the rows of an XA branch, which are logged when it is prepared and count only when it commits. */
export class Branches {
  private readonly server: LogServer;
  private readonly interpreter: Interpreter;
  /** Spares most commits a second reading. */
  private readonly recent = new Map<string, Contents>();
  private recentBytes = 0;
  /** By file, the branches that a search left open there. */
  private readonly searched = new Map<string, Map<string, Place>>();

  constructor(server: LogServer, interpreter: Interpreter) {
    this.server = server;
    this.interpreter = interpreter;
  }

  remember(contents: Contents): void {
    const { xid, bytes } = contents.transaction;
    if (this.recentBytes + bytes + CHUNK_BYTES > this.interpreter.holdBytes) return;
    this.recent.set(xid as string, contents);
    this.recentBytes += bytes + CHUNK_BYTES;
  }

  forget(xid: string): void {
    const contents = this.recent.get(xid);
    if (contents) this.recentBytes -= contents.transaction.bytes + CHUNK_BYTES;
    this.recent.delete(xid);
    for (const open of this.searched.values()) open.delete(xid);
  }

  /** Undefined if the log no longer has the branch. */
  async contentsOf(commit: Transaction, preparedAt: Place | undefined): Promise<Contents | undefined> {
    const recent = this.recent.get(commit.xid as string);
    const { definitions } = this.interpreter;
    if (recent?.tables.every(({ ref, followed }) => followed?.definition === definitions.get(ref))) return recent;
    try {
      const start = preparedAt ?? (await this.search(commit));
      return start && (await this.read(start));
    } catch (error) {
      if (isDriftlessError(error) && error.problem.code === "log-purged") return undefined;
      throw error;
    }
  }

  private async read(start: Place): Promise<Contents | undefined> {
    const framer = new Framer(start);
    let contents: Contents | undefined;
    await this.server.scan(start, (event) => {
      const role = framer.take(event);
      const { transaction } = framer;
      if (!transaction) return false;
      contents ??= new Contents(transaction, this.interpreter);
      const ended = transaction.outcome !== undefined;
      return contents.take(role, event)?.then(() => ended) ?? ended;
    });
    return contents;
  }

  /** Newest file first, because an XID may be used again once its branch is settled. */
  private async search({ xid, start }: Transaction): Promise<Place | undefined> {
    const files = (await this.server.files()).filter(({ name }) => fileNumber(name) <= fileNumber(start.file));
    for (const { name, size } of files.reverse()) {
      const end = name === start.file ? start : { file: name, offset: size };
      const open = this.searched.get(name) ?? (await this.openAt(end));
      this.searched.set(name, open);
      if (open.has(xid as string)) return open.get(xid as string);
    }
    return undefined;
  }

  /** The branches that the file prepares, and does not settle, before this place in it. */
  private async openAt(end: Place): Promise<Map<string, Place>> {
    const progress = new Progress(this.server.id, { file: end.file, offset: FILE_START });
    return (await walk(this.server, progress, end)).prepared;
  }
}
