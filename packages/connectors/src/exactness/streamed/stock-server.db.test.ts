import { mysqlDatabase } from "@driftless/testkit";
import { ONLY_MYSQL_VALUES } from "../mysql-values.ts";
import { editsSuite } from "./edits-suite.ts";
import { differencesSuite, imagesSuite } from "./images-suite.ts";
import { valuesSuite } from "./values-suite.ts";

valuesSuite(mysqlDatabase, false, ONLY_MYSQL_VALUES, /^(latin1|ascii|swe7|cp1250|sjis)$/);
imagesSuite(mysqlDatabase, "mysql-8.4");
differencesSuite(mysqlDatabase, "some");
editsSuite(mysqlDatabase);
