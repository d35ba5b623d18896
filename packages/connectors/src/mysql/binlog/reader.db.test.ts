import { mysqlDatabase } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { describe } from "vitest";
import { readingSuite } from "./testing/reading.ts";

describe("on a stock server that others write to", () => readingSuite(() => opened(mysqlDatabase())));
