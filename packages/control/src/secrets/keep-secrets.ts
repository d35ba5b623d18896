import { type ConnectorDescriptor, DriftlessError, type Endpoint, REDACTED, words } from "@driftless/spec";

const IDENTITY_PLACES = new Set(["host", "port", "user"]);

/**
 * Puts the saved secrets where `given` says `***`, but only for the same host, port and user: otherwise editing a
 * connection would send its password to a server of the editor's choice. `loadSaved` is called only when needed,
 * so that what was saved under a lost key can still be replaced.
 */
export function keepSecrets(
  given: Endpoint,
  loadSaved: () => Endpoint | undefined,
  descriptor: ConnectorDescriptor,
  field: string,
): Endpoint {
  const masked = descriptor.options.filter(({ key, secret }) => secret && given.options[key] === REDACTED);
  if (masked.length === 0) return given;
  const saved = loadSaved();
  const sameAccount =
    saved?.connector === given.connector &&
    descriptor.options.every(
      ({ key, in: place }) => !IDENTITY_PLACES.has(place) || given.options[key] === saved.options[key],
    );
  const options = { ...given.options };
  for (const { key, label } of masked) {
    const secret = sameAccount ? saved.options[key] : undefined;
    if (secret === undefined) {
      throw new DriftlessError({
        code: "secret-needed",
        side: "job",
        field,
        message: words(
          `${REDACTED} stands for a saved ${key}, and none is saved for this host, port and user.`,
          `${REDACTED} 代表已保存的${label.zh}，但该主机、端口和用户下没有保存过。`,
        ),
        hint: words(`Enter the ${key} again.`, `请重新输入${label.zh}。`),
      });
    }
    options[key] = secret;
  }
  return { ...given, options };
}
