import fc from "fast-check";

/** Each family has types, and values that press on their limits. */
const FAMILIES: { types: string[]; values: string[] }[] = [
  {
    types: [
      "tinyint",
      "tinyint unsigned",
      "smallint",
      "int",
      "int unsigned",
      "bigint",
      "bigint unsigned",
      "decimal(3)",
      "decimal(12,2)",
      "decimal(24,4)",
    ],
    values: ["0", "100", "-128", "255", "4294967295", "'12'", "1.25"],
  },
  {
    types: ["float", "float(7,2)", "double", "double(9,3)", "double unsigned"],
    values: ["0", "0.1", "-2.57", "1234.5678"],
  },
  {
    types: [
      "char(3)",
      "char(6)",
      "varchar(3)",
      "varchar(8)",
      "varchar(8) CHARSET latin1",
      "varchar(6) CHARSET utf8mb3",
      "varchar(9) COLLATE utf8mb4_bin",
      "tinytext",
      "text CHARSET latin1",
      "mediumtext",
    ],
    values: ["''", "'a '", "'é€'", "'中'", "'😀'", "'abcdef'", "12"],
  },
  { types: ["binary(2)", "binary(4)", "varbinary(2)", "varbinary(5)", "blob"], values: ["''", "'a '", "x'ff00'"] },
  {
    types: [
      "enum('a','b')",
      "enum('a','b','c')",
      "enum('1','b','a')",
      "set('a','b')",
      "set('a','c','b')",
      "set('b','a')",
    ],
    values: ["'a'", "'b'", "'a,b'", "''"],
  },
  {
    types: ["date", "datetime", "datetime(3)", "timestamp", "timestamp(6)"],
    values: ["'2020-01-02'", "'2020-01-02 03:04:05.678'", "'2020-00-00'", "'2021-02-31'", "0"],
  },
  { types: ["time", "time(2)", "year", "bit(4)", "bit(9)"], values: ["0", "5", "'-01:02:03.5'", "2020"] },
];
const NAMES = ["a", "b", "c", "d", "e", "f", "g", "h", "_i", "J"];
const MODES = [
  "DEFAULT",
  "DEFAULT",
  "''",
  "'NO_ZERO_IN_DATE,NO_ZERO_DATE'",
  "'PAD_CHAR_TO_FULL_LENGTH,STRICT_ALL_TABLES'",
];

/** Draws from a seeded stream, because each statement depends on the table that the earlier ones left. */
export class RandomAlters {
  private readonly numbers: number[];

  constructor(seed: number) {
    this.numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 5000 });
  }

  private pick<Item>(items: readonly Item[]): Item {
    const number = this.numbers.shift() as number;
    this.numbers.push(number);
    return items[number % items.length] as Item;
  }

  table(): string {
    const families = FAMILIES.map((_, at) => ({ name: NAMES[at], ...(FAMILIES[at] as (typeof FAMILIES)[number]) }));
    const columns = families.map(({ name, types }) => `${name} ${this.pick(types)} ${this.pick(["NULL", "NOT NULL"])}`);
    const rows = [1, 2, 3, 4].map((id) => `(${id}, ${families.map(({ values }) => this.pick([...values, "NULL"]))})`);
    return `SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (id int PRIMARY KEY, ${columns}); INSERT IGNORE INTO t VALUES ${rows}`;
  }

  private declaration(like?: string): string {
    const base = (type: string): string => type.replace(/\W.*/, "");
    const own = FAMILIES.find(({ types }) => types.some((type) => base(type) === base(like ?? "")));
    const { types, values } = own ?? this.pick(FAMILIES);
    const rest = this.pick([
      "",
      "",
      "NULL",
      "NOT NULL",
      `DEFAULT ${this.pick(values)}`,
      `NOT NULL DEFAULT ${this.pick(values)}`,
    ]);
    return `${this.pick(types)} ${rest}`;
  }

  statement(columns: readonly { name: string; declared: string }[], indexes: readonly { name: string }[]): string {
    const clause = (): string => {
      const { name, declared } = this.pick(columns.length > 1 ? columns.filter((it) => it.name !== "id") : columns);
      const free = this.pick([
        this.pick(NAMES),
        ...NAMES.filter((it) => !columns.some((column) => column.name === it)),
      ]);
      const place = this.pick(["", "", "FIRST", `AFTER ${this.pick(columns).name}`, `AFTER ${free}`]);
      const part = (): string => this.pick(columns).name + this.pick(["", "", "", "(2)", " DESC"]);
      return this.pick([
        () => `ADD ${free} ${this.declaration()} ${place}`,
        () => `DROP ${name}`,
        () => `MODIFY ${name} ${this.declaration(declared)} ${place}`,
        () => `MODIFY ${name} ${this.declaration(declared)}`,
        () => `CHANGE ${name} ${free} ${declared} NULL ${place}`,
        () => `RENAME COLUMN ${name} TO ${free}`,
        () => `ALTER ${name} ${this.pick(["DROP DEFAULT", `SET DEFAULT ${this.pick(this.pick(FAMILIES).values)}`])}`,
        () => `ADD ${this.pick(["KEY", "KEY", "UNIQUE"])} (${this.pick([part(), `${part()}, ${part()}`])})`,
        () =>
          this.pick([
            `DROP KEY \`${this.pick([...indexes, { name }]).name}\``,
            "CONVERT TO CHARSET utf8mb4",
            "CHARSET latin1",
          ]),
      ])();
    };
    const clauses = Array.from({ length: this.pick([1, 1, 2, 2, 3]) }, clause);
    return `SET sql_mode = ${this.pick(MODES)}; ALTER TABLE t ${clauses.join(", ")}`;
  }
}
