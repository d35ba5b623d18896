import { mysqlDatabase } from "@driftless/testkit";
import { testDefinitions } from "./testing/definitions.ts";

testDefinitions(mysqlDatabase);
