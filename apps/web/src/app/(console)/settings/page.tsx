import { Settings } from "@/screens/settings/settings.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("settings");
export default Settings;
