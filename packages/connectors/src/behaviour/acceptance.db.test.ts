import { mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { acceptanceSuite, sqlStore } from "@driftless/testkit/acceptance";
import { describe } from "vitest";
import { connectors } from "../index.ts";

/** A connector that is missing here fails every test of the suite. */
const STORES = {
  mysql: async () => sqlStore(await mysqlDatabase()),
  postgres: async () => sqlStore(await postgresDatabase()),
};

const able = (side) => connectors.filter(({ descriptor }) => descriptor.abilities[side]).map((it) => it.descriptor.id);

describe.each(able("source").flatMap((source) => able("target").map((target) => [source, target])))(
  "%s into %s",
  (source, target) => acceptanceSuite(connectors, STORES[source], STORES[target]),
);
