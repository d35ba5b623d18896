import { DriftlessError, type Words } from "@driftless/spec";

/** A fault of the machine that Driftless runs on, rather than of a job or a database. */
export function setupError(code: string, message: Words, hint?: Words): DriftlessError {
  return new DriftlessError({ code, side: "us", message, hint });
}

export function systemErrorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** The line of a program's output that best says why it failed. */
export function failureLine(output: string): string {
  const lines = output.split("\n").map((line) => line.trim());
  const telling = lines.find((line) => /\b(fatal|panic|error|failed)\b/i.test(line));
  return telling ?? lines.findLast(Boolean) ?? "it printed nothing";
}
