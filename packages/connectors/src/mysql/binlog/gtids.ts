export interface Gtid {
  /** MySQL's server UUID, with any tag after a colon, or MariaDB's domain. */
  source: string;
  number: number;
  /** MariaDB's only. */
  serverId: number;
}

/** The transactions that precede a position. */
export interface GtidSet {
  has(gtid: Gtid): boolean;
  add(gtid: Gtid): void;
  /** The other set must be of the same flavor. */
  covers(other: this): boolean;
  toString(): string;
}

type Range = [first: number, last: number];

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const TAG = /^[a-z_][a-z0-9_]{0,31}$/;

function entriesOf(text: string): string[] {
  return text
    .split(",")
    .map((entry) => entry.trim().toLowerCase())
    .filter(Boolean);
}

class MysqlGtids implements GtidSet {
  /** Ascending, and with a gap between any two. */
  private readonly ranges = new Map<string, Range[]>();

  static parse(text: string): MysqlGtids | undefined {
    const set = new MysqlGtids();
    for (const entry of entriesOf(text)) {
      const [uuid = "", ...parts] = entry.split(":");
      if (!UUID.test(uuid) || !/^\d/.test(parts.at(-1) ?? "")) return undefined;
      let source = uuid;
      for (const part of parts) {
        const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
        const range: Range = [Number(first), Number(last)];
        if (TAG.test(part)) source = `${uuid}:${part}`;
        else if (range[0] >= 1 && range[0] <= range[1] && Number.isSafeInteger(range[1])) set.insert(source, range);
        else return undefined;
      }
    }
    return set;
  }

  has({ source, number }: Gtid): boolean {
    return this.holds(source, number, number);
  }

  add({ source, number }: Gtid): void {
    const newest = this.ranges.get(source)?.at(-1);
    if (newest?.[1] === number - 1) newest[1] = number;
    else this.insert(source, [number, number]);
  }

  covers(other: this): boolean {
    for (const [source, ranges] of other.ranges) {
      if (!ranges.every(([first, last]) => this.holds(source, first, last))) return false;
    }
    return true;
  }

  toString(): string {
    const text = ([first, last]: Range): string => (first === last ? `${first}` : `${first}-${last}`);
    return [...this.ranges]
      .map(([source, ranges]) => `${source}:${ranges.map(text).join(":")}`)
      .sort()
      .join(",");
  }

  private holds(source: string, first: number, last: number): boolean {
    return this.ranges.get(source)?.some((range) => range[0] <= first && last <= range[1]) ?? false;
  }

  private insert(source: string, [first, last]: Range): void {
    const ranges = this.ranges.get(source) ?? [];
    const before = ranges.filter((range) => range[1] < first - 1);
    const after = ranges.filter((range) => range[0] > last + 1);
    const touched = ranges.slice(before.length, ranges.length - after.length);
    const merged: Range = [Math.min(first, touched[0]?.[0] ?? first), Math.max(last, touched.at(-1)?.[1] ?? last)];
    this.ranges.set(source, [...before, merged, ...after]);
  }
}

/** Undefined if the text is malformed. */
export function mariadbGtids(text: string): Gtid[] | undefined {
  const gtids = entriesOf(text).map((entry) => {
    const [, domain, serverId, number] = /^(\d+)-(\d+)-(\d+)$/.exec(entry) ?? [];
    return { source: String(Number(domain)), serverId: Number(serverId), number: Number(number) };
  });
  return gtids.every(({ number }) => Number.isSafeInteger(number)) ? gtids : undefined;
}

/** Each domain is one sequence, so its last transaction stands for all the earlier ones. */
class MariadbGtids implements GtidSet {
  private readonly last = new Map<string, Gtid>();

  static parse(text: string): MariadbGtids | undefined {
    const set = new MariadbGtids();
    const gtids = mariadbGtids(text);
    for (const gtid of gtids ?? []) if (!set.has(gtid)) set.add(gtid);
    return gtids && set;
  }

  has({ source, number }: Gtid): boolean {
    return number <= (this.last.get(source)?.number ?? 0);
  }

  add(gtid: Gtid): void {
    this.last.set(gtid.source, gtid);
  }

  covers(other: this): boolean {
    return [...other.last.values()].every((gtid) => this.has(gtid));
  }

  toString(): string {
    return [...this.last.values()]
      .map(({ source, serverId, number }) => `${source}-${serverId}-${number}`)
      .sort()
      .join(",");
  }
}

/** Undefined if the text is malformed, or is the other flavor's. */
export function parseGtids(text: string, mariadb: boolean): GtidSet | undefined {
  return mariadb ? MariadbGtids.parse(text) : MysqlGtids.parse(text);
}
