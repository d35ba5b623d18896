export type { MysqlFlavor } from "@driftless/servers";
export type { ServerAddress, SqlServer, TestDatabase } from "./database.ts";
export { startMysql, startPostgres, startRedis, type TestServer, type TestSqlServer } from "./private-servers.ts";
export { descendantsOf, type ProcessEntry, stillAlive } from "./processes.ts";
export { CHECKOUT, driftless, type Launched, launch, startProduct, type TestProduct } from "./product.ts";
export { type PacketPredicate, startProxy, type TcpProxy } from "./proxy.ts";
export type { Row } from "./session.ts";
export { mysqlDatabase, postgresDatabase, redisUrl } from "./shared-servers.ts";
export { waitFor } from "./wait-for.ts";
