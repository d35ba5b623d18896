import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Account, freePort, generatePassword, supervise } from "@driftless/servers";
import { waitFor } from "./wait-for.ts";

export const CHECKOUT = fileURLToPath(new URL("../../../..", import.meta.url));

export interface LaunchOptions {
  env?: NodeJS.ProcessEnv;
  account?: Account;
  /** Removed if the tests' process dies. */
  temporaryFolder?: string;
}

/** A command that serves the product, as a user would start it. */
export interface Launched {
  pid: number;
  exited: Promise<string>;
  /** All that it has printed. */
  output(): string;
  /** Waits for the announcement, and gives its facts by label: Address, Email, Password and so on. */
  announced(): Promise<Record<string, string>>;
  stop(): Promise<void>;
}

/** The built product, on a free port, with servers of its own in a temporary folder. */
export interface TestProduct {
  url: string;
  email: string;
  password: string;
  /** An administrator's API token. */
  token: string;
  output(): string;
  /** Calls `/api/v1` + `path` as the administrator. Gives the reply's JSON, and throws if it is an error. */
  api<Reply = unknown>(method: string, path: string, body?: unknown): Promise<Reply>;
  stop(): Promise<void>;
}

/** Without these, a test could reach the servers of whoever runs it. */
const OWN_SETTINGS = /^(DATABASE_URL|REDIS_URL|DRIFTLESS_(?!CACHE_DIR))/;

export function launch([program = "", ...args]: string[], options: LaunchOptions = {}): Launched {
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_SETTINGS.test(name));
  const child = supervise(program, args, {
    ...options.account,
    cwd: CHECKOUT,
    env: { ...Object.fromEntries(inherited), ...options.env },
    temporaryFolder: options.temporaryFolder,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  let exit: string | undefined;
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
    });
  }
  void child.exited.then((how) => {
    exit = how;
  });
  if (child.pid === undefined) throw new Error(`Could not start ${program}.`);
  return {
    pid: child.pid,
    exited: child.exited,
    stop: child.stop,
    output: () => output,
    async announced(): Promise<Record<string, string>> {
      const announcement = (): string | undefined => /Driftless is running.*Ctrl-C/s.exec(output)?.[0];
      await waitFor(() => announcement() ?? exit, "the product to start", { timeoutMs: 280_000 });
      const text = announcement();
      if (!text) throw new Error(`The product ended with ${exit}:\n${output}`);
      return Object.fromEntries(
        [...text.matchAll(/^ {2}(\S.*?) {2,}(.*)$/gm)].map(([, label, value]) => [label, value]),
      );
    },
  };
}

export function driftless(...args: string[]): string[] {
  return [process.execPath, join(CHECKOUT, "apps/cli/bin/driftless.js"), ...args];
}

export async function startProduct(env: NodeJS.ProcessEnv = {}): Promise<TestProduct> {
  const folder = await mkdtemp(join(tmpdir(), "driftless-test-"));
  const [password, token] = [generatePassword(), generatePassword(32)];
  const launched = launch(driftless("serve", "--port", String(await freePort()), "--data-dir", folder), {
    env: { DRIFTLESS_ADMIN_PASSWORD: password, DRIFTLESS_ADMIN_TOKEN: token, ...env },
    temporaryFolder: folder,
  });
  async function stop(): Promise<void> {
    await launched.stop();
    await rm(folder, { recursive: true, force: true });
  }
  const { Address: url = "", Email: email = "" } = await launched.announced().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  async function api<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
    const headers = { authorization: `Bearer ${token}`, ...(body ? { "content-type": "application/json" } : {}) };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text ? JSON.parse(text) : (undefined as Reply);
  }
  return { url, email, password, token, output: launched.output, api, stop };
}
