import { runUntilStopped } from "./lifetime.ts";
import { type Product, type ServeOptions, startProduct } from "./product.ts";
import { printFacts } from "./terminal.ts";

/** Runs the UI, the API and one worker until a stop signal. Resolves once every process that it started is gone. */
export function serve(options: ServeOptions = {}): Promise<void> {
  return runUntilStopped(async (lifetime) => announce(await startProduct(options, lifetime)));
}

export function announce({ url, signIn, folder }: Product, more: [label: string, value: string][] = []): void {
  printFacts("Driftless is running.", [
    ["Address", url],
    ["Email", signIn.email],
    ["Password", signIn.passwordText],
    ["Data", folder.path],
    ...more,
  ]);
}
