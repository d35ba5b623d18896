import { existsSync } from "node:fs";
import { join } from "node:path";
import { connectors } from "@driftless/connectors";
import { openControl } from "@driftless/control";
import { generatePassword } from "@driftless/servers";
import type { Backing } from "./backing-services.ts";
import type { DataFolder } from "./data-folder.ts";

export interface SignIn {
  email: string;
  /** The password itself only when it was made just now; otherwise where to find it. */
  passwordText: string;
}

const DEFAULT_EMAIL = "admin@driftless.local";
const PASSWORD_FILE = "admin-password";

/** Creates the first administrator. With `reset`, gives an existing one a new password. */
export async function provideAdministrator(backing: Backing, folder: DataFolder, reset: boolean): Promise<SignIn> {
  const email = process.env.DRIFTLESS_ADMIN_EMAIL || DEFAULT_EMAIL;
  const chosen = process.env.DRIFTLESS_ADMIN_PASSWORD;
  const password = chosen || generatePassword(10);
  const isNew = await setPassword(backing, { email, password }, reset);
  if (isNew && chosen) return { email, passwordText: "the value of DRIFTLESS_ADMIN_PASSWORD" };
  if (isNew) {
    await folder.writePrivate(PASSWORD_FILE, `${password}\n`);
    return { email, passwordText: password };
  }
  const file = join(folder.path, "secrets", PASSWORD_FILE);
  const where = existsSync(file) ? `in ${file}, unless changed since` : "as before";
  return { email, passwordText: `${where} (--reset-password makes a new one)` };
}

async function setPassword(
  backing: Backing,
  credentials: { email: string; password: string },
  reset: boolean,
): Promise<boolean> {
  const control = await openControl({
    databaseUrl: backing.DATABASE_URL,
    redisUrl: backing.REDIS_URL,
    secretKey: backing.DRIFTLESS_SECRET_KEY,
    connectors,
  });
  try {
    if (await control.auth.ensureAdmin(credentials)) return true;
    if (reset) await control.auth.resetPassword(credentials);
    return reset;
  } finally {
    await control.close();
  }
}
