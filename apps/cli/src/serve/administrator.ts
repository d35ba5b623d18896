import type { Control } from "@driftless/control";
import { generatePassword } from "@driftless/servers";
import type { DataFolder } from "./data-folder.ts";

export interface SignIn {
  email: string;
  /** The password itself only when it was made just now; otherwise where to find it. */
  passwordText: string;
}

const DEFAULT_EMAIL = "admin@driftless.local";
export const PASSWORD_FILE = "admin-password";

/** Creates the first administrator. With `reset`, gives an existing one a new password. */
export async function provideAdministrator({ auth }: Control, folder: DataFolder, reset: boolean): Promise<SignIn> {
  const email = process.env.DRIFTLESS_ADMIN_EMAIL || DEFAULT_EMAIL;
  const chosen = process.env.DRIFTLESS_ADMIN_PASSWORD;
  const password = chosen || generatePassword(10);
  const created = await auth.ensureAdmin({ email, password });
  if (!created && reset) await auth.resetPassword({ email, password });
  const isNew = created || reset;
  if (isNew && chosen) return { email, passwordText: "the value of DRIFTLESS_ADMIN_PASSWORD" };
  if (isNew) {
    await folder.writePrivate(PASSWORD_FILE, `${password}\n`);
    return { email, passwordText: password };
  }
  const file = await folder.readPrivate(PASSWORD_FILE);
  const where = file ? `in ${file.path}, unless changed since` : "as before";
  return { email, passwordText: `${where} (--reset-password makes a new one)` };
}
