import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { isRoot } from "@driftless/servers";
import { machineBrowser } from "./browser.ts";

function succeeds(program: string, ...args: string[]): boolean {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(program, args, { env, stdio: "inherit" }).status === 0;
}

/** Quick when it is there already. */
function downloadPlaywrights(): boolean {
  console.error("This machine has no Chromium; using Playwright's own");
  return succeeds("playwright", "install", "chromium-headless-shell");
}

function installDebians(): boolean {
  if (!isRoot() || !existsSync("/etc/debian_version")) return false;
  console.error("Playwright's download failed; installing Debian's Chromium");
  const packages = ["chromium", "fonts-noto-cjk"];
  return succeeds("apt-get", "update") && succeeds("apt-get", "install", "-y", "--no-install-recommends", ...packages);
}

if (!machineBrowser() && !downloadPlaywrights() && !installDebians()) {
  console.error("The browser tests need Chromium. Install it, or set CHROMIUM_PATH to its executable.");
  process.exitCode = 1;
}
