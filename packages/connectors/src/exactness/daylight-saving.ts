import type { SqlServer, TestDatabase } from "@driftless/testkit";

/** New York's rules for 2025. A fresh server has no zone tables, and the machine may have no zone files. */
const NEW_YORK = `
  INSERT INTO mysql.time_zone VALUES (1, 'N');
  INSERT INTO mysql.time_zone_name VALUES ('America/New_York', 1);
  INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, -18000, 0, 'EST'), (1, 1, -14400, 1, 'EDT');
  INSERT INTO mysql.time_zone_transition VALUES (1, 1741503600, 1), (1, 1762063200, 0);
  SET GLOBAL time_zone = 'America/New_York'`;

/** Only for a private MySQL or MariaDB server. */
export async function moveToNewYork(server: SqlServer): Promise<void> {
  const database: TestDatabase = await server.createDatabase();
  await database.query(NEW_YORK);
  await database.close();
}
