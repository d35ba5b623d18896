import { apiKey } from "@better-auth/api-key";
import { LIMITS } from "@driftless/spec";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { betterAuth } from "better-auth/minimal";
import { deriveKey } from "../secrets/vault.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { ownOrigins } from "./origins.ts";

export const PASSWORD_LENGTH = { min: 8, max: 128 } as const;

/** The part of better-auth that we use. Its own type is inferred from its options, and too large to declare. */
export interface AuthLibrary {
  handle(request: Request): Promise<Response>;
  userOfSession(headers: Headers): Promise<{ id: string; name: string; email: string } | undefined>;
  ownerOfToken(token: string): Promise<string | undefined>;
  createToken(ownerId: string, name: string): Promise<{ id: string; key: string }>;
}

export function openAuthLibrary(db: Database, { secretKey, publicUrl }: Settings): AuthLibrary {
  const auth = betterAuth({
    appName: "Driftless",
    // Used only for links in mail and redirects, of which we have none. It is also trusted, so it names no real host.
    baseURL: publicUrl ? new URL(publicUrl).origin : "http://driftless.invalid",
    trustedOrigins: (request) => ownOrigins(request, publicUrl),
    secret: deriveKey(secretKey, "sessions").toString("hex"),
    database: prismaAdapter(db, { provider: "postgresql" }),
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: PASSWORD_LENGTH.min,
      maxPasswordLength: PASSWORD_LENGTH.max,
    },
    // The library makes both of these depend on NODE_ENV unless they are stated.
    advanced: { disableOriginCheck: false },
    rateLimit: { enabled: true, customRules: { "/sign-in/email": { window: 10, max: 10 }, "/get-session": false } },
    // Tokens are managed under /api/v1 only.
    disabledPaths: ["create", "delete", "get", "list", "update"].map((action) => `/api-key/${action}`),
    telemetry: { enabled: false },
    // Its details can quote a request, so only the headline is logged.
    logger: { level: "error", log: (_, message) => console.error(`Sign-in: ${message.replace(/:$/, "")}`) },
    plugins: [
      apiKey({
        defaultPrefix: "dl_",
        maximumNameLength: LIMITS.nameLength,
        startingCharactersConfig: { charactersLength: 9 },
        rateLimit: { enabled: false },
      }),
    ],
  });
  return {
    handle: auth.handler,
    // Only /api/auth can renew the cookie, so the session's end is left for it to move.
    userOfSession: async (headers) => (await auth.api.getSession({ headers, query: { disableRefresh: true } }))?.user,
    ownerOfToken: async (key) => (await auth.api.verifyApiKey({ body: { key } })).key?.referenceId,
    createToken: (userId, name) => auth.api.createApiKey({ body: { userId, name } }),
  };
}
