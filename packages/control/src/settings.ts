import { DriftlessError, type Words, words } from "@driftless/spec";

export interface Settings {
  databaseUrl: string;
  redisUrl: string;
  /** Encrypts saved secrets and signs sessions. */
  secretKey: string;
  adminToken?: string;
  /** The address that browsers use, where a proxy hides it from us. */
  publicUrl?: string;
}

export function invalidSetting(name: string, hint: Words): DriftlessError {
  const message = words(`${name} is not set, or is not valid.`, `${name} 未设置或无效。`);
  return new DriftlessError({ code: "setting-invalid", side: "us", field: name, message, hint });
}

function urlSetting(env: NodeJS.ProcessEnv, name: string, schemes: RegExp, example: string): string {
  const value = env[name];
  // A driver that cannot parse a URL quotes it, password and all.
  if (value && schemes.test(value) && URL.canParse(value)) return value;
  throw invalidSetting(name, words(`Set it to a URL such as ${example}.`, `请将它设为 URL，例如 ${example}。`));
}

export function settingsFromEnv(env: NodeJS.ProcessEnv = process.env): Settings {
  return {
    databaseUrl: urlSetting(env, "DATABASE_URL", /^postgres(ql)?:\/\//, "postgres://user:password@host/driftless"),
    redisUrl: urlSetting(env, "REDIS_URL", /^rediss?:\/\//, "redis://:password@host:6379"),
    secretKey: env.DRIFTLESS_SECRET_KEY ?? "",
    adminToken: env.DRIFTLESS_ADMIN_TOKEN || undefined,
    publicUrl: env.DRIFTLESS_URL
      ? urlSetting(env, "DRIFTLESS_URL", /^https?:\/\/[^\s/]+/, "https://driftless.example.com")
      : undefined,
  };
}
