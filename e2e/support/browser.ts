import { spawnSync } from "node:child_process";
import { findExecutables } from "@driftless/servers";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "Google Chrome"];
const MAC_FOLDER = "/Applications/Google Chrome.app/Contents/MacOS";

/** The machine's own Chromium. Each is tried, because Ubuntu's can be a script that only says to install a snap. */
export function machineBrowser(): string | undefined {
  if (process.env.CHROMIUM_PATH) return process.env.CHROMIUM_PATH;
  return findExecutables(NAMES, [MAC_FOLDER]).find((path) => spawnSync(path, ["--version"]).status === 0);
}
