import type { NewToken, Page, TokenResource } from "@driftless/spec";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Plane, problemOf } from "./testing/plane.ts";

const ADMIN = { email: "admin@example.com", password: "correct horse" };
const LOCAL = "http://localhost:3000";

let plane: Plane;
let clients = 0;
beforeAll(async () => {
  plane = await Plane.open();
  expect(await plane.control.auth.ensureAdmin(ADMIN)).toBe(true);
});
afterAll(() => plane.close());

interface Visit {
  origin?: string;
  host?: string;
  cookie?: string;
  client?: string;
  on?: Plane;
}

/** As Next.js hands a browser's request over: the URL says localhost, whatever the Host header says. */
async function post(path: string, body: object, visit: Visit = {}): Promise<Response> {
  const { origin = LOCAL, host = "localhost:3000", cookie, client = `192.0.2.${++clients}`, on = plane } = visit;
  const headers = { "content-type": "application/json", "x-forwarded-for": client, host };
  return on.app.request(`${LOCAL}/api${path}`, {
    method: "POST",
    headers: { ...headers, ...(origin && { origin }), ...(cookie && { cookie }) },
    body: JSON.stringify(body),
  });
}

async function signIn(credentials = ADMIN, visit?: Visit): Promise<string> {
  const response = await post("/auth/sign-in/email", credentials, visit);
  expect(response.status, await response.text()).toBe(200);
  return response.headers.getSetCookie()[0]?.split(";")[0] ?? "";
}

async function me(headers: Record<string, string>): Promise<Response> {
  return plane.app.request("/api/v1/me", { headers });
}

test("only the first account is ever made, and sign-up is closed", async () => {
  const other = { email: "other@example.com", password: "another password" };
  expect(await plane.control.auth.ensureAdmin(other)).toBe(false);
  expect((await post("/auth/sign-up/email", { ...other, name: "Other" })).status).toBe(400);
  expect((await post("/auth/sign-in/email", other)).status).toBe(401);
});

test.each(["localhost:3000", "127.0.0.1:3000", "[::1]:3000"])("signing in and writing work at %s", async (host) => {
  const visit = { host, origin: `http://${host}` };
  const cookie = await signIn(ADMIN, visit);
  expect(await (await me({ cookie })).json()).toEqual({ name: "Administrator", email: ADMIN.email });
  expect((await post("/v1/tokens", { name: host }, { ...visit, cookie })).status).toBe(201);
});

test("a write by cookie must come from our own pages", async () => {
  const cookie = await signIn();
  for (const origin of ["http://localhost:4000", "https://elsewhere.example", "null", ""]) {
    const response = await post("/v1/tokens", { name: "forged" }, { cookie, origin });
    expect(await problemOf(response), origin).toMatchObject({ status: 403, code: "origin-refused" });
  }
  expect((await post("/auth/sign-in/email", ADMIN, { origin: "https://elsewhere.example" })).status).toBe(403);
});

test("behind a proxy the public address is trusted, and an https one makes the cookie secure", async () => {
  const origin = "https://driftless.example.com";
  const proxied = await Plane.open({ publicUrl: `${origin}/` }, plane.db);
  const cookie = await signIn(ADMIN, { origin, on: proxied });
  expect(cookie).toMatch(/^__Secure-/);
  expect((await post("/v1/tokens", { name: "proxied" }, { origin, cookie, on: proxied })).status).toBe(201);
  await proxied.close();
});

test("sign-in is throttled", async () => {
  const tries = Array.from({ length: 12 }, () => post("/auth/sign-in/email", {}, { client: "192.0.2.250" }));
  expect((await Promise.all(tries)).map(({ status }) => status)).toContain(429);
});

test("a token is shown once, kept as a hash, not limited to 10 requests, and dead once revoked", async () => {
  const made: NewToken = await (await post("/v1/tokens", { name: "持续集成" }, { cookie: await signIn() })).json();
  const authorization = `Bearer ${made.token}`;
  for (let count = 0; count < 15; count++) expect((await me({ authorization })).status).toBe(200);
  const { items } = await plane.ok<Page<TokenResource>>("GET", "/tokens");
  expect(items[0]).toMatchObject({ name: "持续集成", start: made.token.slice(0, 9), lastUsedAt: expect.any(String) });
  expect(JSON.stringify(items) + (await plane.dump())).not.toContain(made.token);
  await plane.ok("DELETE", `/tokens/${made.id}`);
  expect((await me({ authorization })).status).toBe(401);
});

test("the administrator's token can make tokens, and the list pages", async () => {
  const made = [];
  for (const name of ["a", "b"]) made.unshift(await plane.ok<NewToken>("POST", "/tokens", { body: { name } }));
  const caller = await (await me({ authorization: `Bearer ${made[0]?.token}` })).json();
  expect(caller).toEqual({ name: "DRIFTLESS_ADMIN_TOKEN", email: null });
  const first = await plane.ok<Page<TokenResource>>("GET", "/tokens?limit=1");
  const second = await plane.ok<Page<TokenResource>>("GET", `/tokens?limit=1&cursor=${first.nextCursor}`);
  expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(["b", "a"]);
});

test("a password can be changed, and a reset signs everyone out", async () => {
  const change = { currentPassword: ADMIN.password, newPassword: "a newer password" };
  expect((await post("/auth/change-password", change, { cookie: await signIn() })).status).toBe(200);
  expect((await post("/auth/sign-in/email", ADMIN)).status).toBe(401);
  const cookie = await signIn({ ...ADMIN, password: change.newPassword });

  await expect(plane.control.auth.resetPassword({ ...ADMIN, password: "short" })).rejects.toThrow("too short");
  await expect(plane.control.auth.resetPassword({ ...ADMIN, email: "x@example.com" })).rejects.toThrow("no account");
  await plane.control.auth.resetPassword(ADMIN);
  expect((await me({ cookie })).status).toBe(401);
  await signIn();
});
