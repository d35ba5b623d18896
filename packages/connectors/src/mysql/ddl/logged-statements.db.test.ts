import { mysqlDatabase } from "@driftless/testkit";
import { testStatements } from "./testing/statements.ts";

testStatements("mysql-8.4", mysqlDatabase, [1, 2, 3, 4]);
