import { expect, test } from "vitest";
import { Vault } from "./vault.ts";

const vault = new Vault("a key that is long enough");
const value = { password: "密码\0" };

test("a value comes back, and never seals the same way twice", () => {
  expect(vault.open(vault.seal(value))).toEqual(value);
  expect(vault.seal(value)).not.toBe(vault.seal(value));
});

test("what an earlier release sealed still opens", () => {
  expect(vault.open("v1.IXrpmpGrTn2X-dcp.EtipgeZQ7NNjja0t6RcIIQ.tR2zLTyLfBoBHrTus5bRdhclMZfP-XjTkKkW")).toEqual(value);
});

test("another key, or a changed or shortened text, opens nothing", () => {
  const sealed = vault.seal(value);
  const [format, nonce, tag = "", body] = sealed.split(".");
  const damaged = [sealed.slice(0, -4), `${format}.${nonce}.${tag.slice(0, 6)}.${body}`, ""];
  for (const text of [new Vault("another key, long enough").seal(value), ...damaged]) {
    expect(() => vault.open(text)).toThrow("cannot be decrypted");
    expect(vault.holds(text, value)).toBe(false);
  }
});

test("a short key is refused", () => {
  expect(() => new Vault("short")).toThrow("DRIFTLESS_SECRET_KEY");
});
