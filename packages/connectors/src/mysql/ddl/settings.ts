/** The settings of the session that ran a statement, from its event. */
export interface Settings {
  sqlMode?: bigint;
  /** Collations, by number. */
  client?: number;
  connection?: number;
  /** The collation that a character set stands for, where the session chose: by the number of any of the set's. */
  preferredCollations: Map<number, number>;
  timeZone?: string;
  /** Those that the statement opened a table in, through views, triggers and routines too. Left out if the log does not say. */
  databases?: string[];
  /** With it, TIMESTAMP is as nullable as any other type and gets no default of its own accord. */
  explicitTimestamps?: boolean;
  /** MariaDB can log an ALTER as it starts, and again as it commits or rolls back. */
  uncommitted: boolean;
}

const MODE_BITS = {
  REAL_AS_FLOAT: 0n,
  ANSI_QUOTES: 2n,
  ORACLE: 9n,
  MSSQL: 10n,
  MAXDB: 12n,
  NO_BACKSLASH_ESCAPES: 20n,
  STRICT_TRANS_TABLES: 21n,
  STRICT_ALL_TABLES: 22n,
  NO_ENGINE_SUBSTITUTION: 30n,
  PAD_CHAR_TO_FULL_LENGTH: 31n,
  /** MariaDB's. MySQL gives the bit another meaning. */
  EMPTY_STRING_IS_NULL: 32n,
};

export function hasMode({ sqlMode = 0n }: Settings, ...modes: (keyof typeof MODE_BITS)[]): boolean {
  return modes.some((mode) => (sqlMode >> MODE_BITS[mode]) & 1n);
}

/** A strict ALTER fails rather than change a value that it copies. */
export function isStrict(settings: Settings): boolean {
  return hasMode(settings, "STRICT_TRANS_TABLES", "STRICT_ALL_TABLES");
}

const [FLAGS, SQL_MODE, CHARSETS, TIME_ZONE, CATALOG, INVOKER, DATABASES] = [0, 1, 4, 5, 6, 11, 12];
const [EXPLICIT_TIMESTAMPS, UTF8MB4_COLLATION, ALTER_PHASE, CHARSET_COLLATIONS] = [16, 18, 130, 131];
/** Each variable is its code and then a value whose length only the code tells. */
const FIXED_LENGTHS: Record<number, number> = {
  ...{ 0: 4, 1: 8, 3: 4, 4: 6, 7: 2, 8: 2, 9: 8, 10: 4, 13: 3 },
  ...{ 16: 1, 17: 8, 18: 2, 19: 1, 20: 1, 128: 3, 129: 8 },
};
const TOO_MANY_DATABASES = 254;
const [ALTER_STARTS, ALTER_COMMITS, ALTER_ROLLS_BACK] = [2, 4, 8];
const MARIADB_EXPLICIT_TIMESTAMPS = 1 << 24;
const UTF8MB4_GENERAL_CI = 45;

function lengthOf(code: number, value: Buffer): number | undefined {
  const first = value[0] ?? 0;
  switch (code) {
    case TIME_ZONE:
    case CATALOG:
      return 1 + first;
    case INVOKER:
      return 2 + first + (value[1 + first] ?? 0);
    case DATABASES: {
      let end = 1;
      for (let left = first === TOO_MANY_DATABASES ? 0 : first; left > 0 && end > 0; left--)
        end = value.indexOf(0, end) + 1;
      return end || undefined;
    }
    case ALTER_PHASE:
      return first & (ALTER_COMMITS | ALTER_ROLLS_BACK) ? 9 : 1;
    case CHARSET_COLLATIONS:
      return 1 + 4 * first;
    default:
      return FIXED_LENGTHS[code];
  }
}

/** Like the server, it stops at a variable that it does not know. */
export function settingsOf(variables: Buffer, mariadb: boolean): Settings {
  const settings: Settings = { preferredCollations: new Map(), uncommitted: false };
  for (let at = 0; at < variables.length; ) {
    const [code, value] = [variables.readUInt8(at), variables.subarray(at + 1)];
    const length = lengthOf(code, value);
    if (length === undefined || length > value.length) break;
    at += 1 + length;
    if (code === FLAGS && mariadb)
      settings.explicitTimestamps = (value.readUInt32LE() & MARIADB_EXPLICIT_TIMESTAMPS) !== 0;
    if (code === SQL_MODE) settings.sqlMode = value.readBigUInt64LE();
    if (code === CHARSETS) [settings.client, settings.connection] = [value.readUInt16LE(), value.readUInt16LE(2)];
    if (code === TIME_ZONE) settings.timeZone = value.toString("utf8", 1, length);
    if (code === DATABASES && value[0] !== TOO_MANY_DATABASES)
      settings.databases = value.toString("utf8", 1, length).split("\0").slice(0, -1);
    if (code === EXPLICIT_TIMESTAMPS) settings.explicitTimestamps = value[0] === 1;
    if (code === UTF8MB4_COLLATION) settings.preferredCollations.set(UTF8MB4_GENERAL_CI, value.readUInt16LE());
    if (code === ALTER_PHASE) settings.uncommitted = (value.readUInt8() & (ALTER_STARTS | ALTER_ROLLS_BACK)) !== 0;
    for (let pair = 1; code === CHARSET_COLLATIONS && pair < length; pair += 4)
      settings.preferredCollations.set(value.readUInt16LE(pair), value.readUInt16LE(pair + 2));
  }
  return settings;
}
