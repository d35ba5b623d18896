import { randomUUID } from "node:crypto";
import { DriftlessError, suggest, type Words, words } from "@driftless/spec";
import { hashPassword } from "better-auth/crypto";
import { z } from "zod";
import { type Database, lockName } from "../store/database.ts";
import { PASSWORD_LENGTH } from "./better-auth.ts";

export interface Credentials {
  email: string;
  password: string;
}

/** better-auth's name for sign-in by password. */
const PASSWORD_PROVIDER = "credential";

function invalid(field: keyof Credentials, message: Words, hint: Words): DriftlessError {
  return new DriftlessError({ code: "account-invalid", side: "job", field, message, hint });
}

function checkedHash(password: string): Promise<string> {
  const { min, max } = PASSWORD_LENGTH;
  if (password.length >= min && password.length <= max) return hashPassword(password);
  throw invalid(
    "password",
    words("The password is too short or too long.", "密码太短或太长。"),
    words(`Use ${min} to ${max} characters.`, `请使用 ${min} 到 ${max} 个字符。`),
  );
}

export async function ensureAdmin(db: Database, credentials: Credentials): Promise<boolean> {
  if ((await db.user.count()) > 0) return false;
  const email = credentials.email.toLowerCase();
  // Sign-in holds an address to the same rule, so any other could never get in.
  if (!z.email().safeParse(email).success) {
    throw invalid(
      "email",
      words(`"${email}" is not an email address.`, `“${email}”不是电子邮件地址。`),
      words("Write it as name@example.com. No mail is sent to it.", "请写成 name@example.com。系统不会向它发送邮件。"),
    );
  }
  const password = await checkedHash(credentials.password);
  return db.$transaction(async (tx) => {
    await lockName(tx, "user", "first");
    if ((await tx.user.count()) > 0) return false;
    const id = randomUUID();
    const account = { id: randomUUID(), accountId: id, providerId: PASSWORD_PROVIDER, password };
    await tx.user.create({ data: { id, email, name: "Administrator", accounts: { create: account } } });
    return true;
  });
}

export async function resetPassword(db: Database, credentials: Credentials): Promise<void> {
  const email = credentials.email.toLowerCase();
  const user = await db.user.findUnique({ where: { email } });
  if (!user) {
    const known = (await db.user.findMany({ select: { email: true } })).map((it) => it.email);
    throw invalid("email", words(`There is no account "${email}".`, `不存在账号“${email}”。`), suggest(email, known));
  }
  const password = await checkedHash(credentials.password);
  await db.$transaction([
    db.account.updateMany({ where: { userId: user.id, providerId: PASSWORD_PROVIDER }, data: { password } }),
    db.session.deleteMany({ where: { userId: user.id } }),
  ]);
}
