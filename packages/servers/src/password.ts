import { randomBytes } from "node:crypto";

/** Hexadecimal, so that it needs no escaping in a URL, a statement or a configuration file. */
export function generatePassword(bytes = 16): string {
  return randomBytes(bytes).toString("hex");
}
