import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startMysql, type TestSqlServer } from "@driftless/testkit";
import { beforeAll, describe, expect, test } from "vitest";
import { ONLY_MARIADB_VALUES, ONLY_MYSQL_9_VALUES, ONLY_MYSQL_VALUES } from "../mysql-values.ts";
import { editsSuite } from "./edits-suite.ts";
import { differencesSuite, imagesSuite } from "./images-suite.ts";
import { MARIADB_TYPES, TIMES } from "./random-values.ts";
import { expectRandomValues, valuesSuite } from "./values-suite.ts";
import { Witness } from "./witness.ts";

const NOT_BINARY = /^(?!binary)/;

describe.each([
  ["mysql-8.0", ONLY_MYSQL_VALUES, /^(latin1|ascii|gbk)$/],
  ["mysql-9", [...ONLY_MYSQL_9_VALUES, ...ONLY_MYSQL_VALUES], NOT_BINARY],
  ["mariadb", ONLY_MARIADB_VALUES, NOT_BINARY],
])("%s, with full metadata", (flavor, ownValues, charsets) => {
  const mariadb = flavor === "mariadb";
  let server: TestSqlServer;
  let folder: string;
  const open = () => server.createDatabase();

  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "driftless-load-"));
    await chmod(folder, 0o755);
    const args = [
      "--binlog-row-metadata=FULL",
      `--secure-file-priv=${folder}`,
      ...(mariadb ? ["--log-bin", "--binlog-format=ROW"] : []),
    ];
    server = await startMysql({ flavor, args });
    return () => Promise.all([server.stop(), rm(folder, { recursive: true })]);
  }, 600_000);

  valuesSuite(open, mariadb, ownValues, charsets);
  imagesSuite(open, flavor);
  differencesSuite(open, "all");
  if (!mariadb) editsSuite(open);

  test.runIf(!mariadb)("a minimal image has the defaults that LOAD DATA's REPLACE put back", async () => {
    const witness = await Witness.of(open());
    const file = join(folder, flavor);
    await writeFile(file, "1\t5\n");
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY, n int, m int DEFAULT 7); INSERT INTO t VALUES (1, 2, 3);
      SET binlog_row_image = MINIMAL`);
    const images = await witness.streamed(`LOAD DATA INFILE '${file}' REPLACE INTO TABLE t (id, n)`);
    expect(images.at(-1)).toEqual(["1", "5", "7"]);
  });

  describe.runIf(mariadb)("and then with none, and compressed events", () => {
    beforeAll(async () => {
      const database = await open();
      await database.query(`SET GLOBAL binlog_row_metadata = NO_LOG,
        GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10, GLOBAL column_compression_zlib_wrap = ON`);
      await database.close();
    });

    differencesSuite(open, "none");

    test("random values stream as they are selected, in the old temporal formats too", async () => {
      const witness = await Witness.of(open());
      await witness.run("SET GLOBAL mysql56_temporal_format = OFF");
      await expectRandomValues(witness, { ...TIMES, ...MARIADB_TYPES });
      expect((await witness.define()).columns[2].declared).toContain("mariadb-5.3");
      const events = await witness.raw(
        "INSERT INTO t (id, c0, c1) VALUES (1, 0, 0); UPDATE t SET id = 2; DELETE FROM t",
      );
      expect(events.map(({ type }) => type)).toEqual([166, 167, 168]);
    });
  });
});
