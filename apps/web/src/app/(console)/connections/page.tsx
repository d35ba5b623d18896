import { ConnectionList } from "@/screens/connections/connection-list.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("connections");
export default ConnectionList;
