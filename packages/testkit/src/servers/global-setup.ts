export { startSharedServers as setup } from "./shared-servers.ts";
