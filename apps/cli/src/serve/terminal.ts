/** Progress goes to stderr, so that stdout holds only the address and the sign-in. */
export function report(message: string): void {
  process.stderr.write(`${message}\n`);
}

export function printFacts(title: string, facts: [label: string, value: string][]): void {
  const width = Math.max(...facts.map(([label]) => label.length));
  const lines = facts.map(([label, value]) => `  ${label.padEnd(width)}  ${value}`);
  process.stdout.write(`\n${title}\n\n${lines.join("\n")}\n\nPress Ctrl-C to stop.\n`);
}
