import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { type Account, supervise } from "@driftless/servers";
import { waitFor } from "./wait-for.ts";

export const CHECKOUT = fileURLToPath(new URL("../../../..", import.meta.url));

export interface LaunchOptions {
  env?: NodeJS.ProcessEnv;
  account?: Account;
  /** Left out: this checkout. */
  cwd?: string;
  /** Removed if the tests' process dies. */
  temporaryFolder?: string;
}

/** A command that serves the product, as a user would start it. */
export interface Launched {
  pid: number;
  /** Resolves, with how it ended, once all its output has been read. */
  exited: Promise<string>;
  /** All that it has printed. */
  output(): string;
  /** Waits for the announcement, and gives its facts by label: Address, Email, Password and so on. */
  announced(): Promise<Record<string, string>>;
  stop(): Promise<void>;
}

/** Without these, a test could reach the servers of whoever runs it. */
const OWN_SETTINGS = /^(DATABASE_URL|REDIS_URL|DRIFTLESS_(?!CACHE_DIR))/;

export function launch([program = "", ...args]: string[], options: LaunchOptions = {}): Launched {
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_SETTINGS.test(name));
  const child = supervise(program, args, {
    ...options.account,
    cwd: options.cwd ?? CHECKOUT,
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
  const drained = [child.stdout, child.stderr].map((stream) => stream && once(stream, "close"));
  const exited = Promise.all([child.exited, ...drained]).then(([how]) => {
    exit = how;
    return how;
  });
  if (child.pid === undefined) throw new Error(`Could not start ${program}.`);
  return {
    pid: child.pid,
    exited,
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
