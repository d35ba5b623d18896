import { DriftlessError, fieldName, type Path, words } from "@driftless/spec";

/** The CLI fills these from its own environment. The server's environment is not for its callers to read. */
export function refuseEnvReferences(value: unknown, path: Path = []): void {
  if (typeof value === "object" && value !== null) {
    for (const [key, inner] of Object.entries(value)) {
      refuseEnvReferences(inner, [...path, Array.isArray(value) ? Number(key) : key]);
    }
  } else if (typeof value === "string" && value.includes("${env:")) {
    throw new DriftlessError({
      code: "env-not-filled",
      side: "job",
      field: fieldName(path),
      message: words(`The server never fills \${env:...}.`, `服务器不会填充 \${env:...}。`),
      hint: words(
        "Put the value in before sending it, or save a connection and give its name. Passwords are stored encrypted.",
        "请先填入实际的值再发送，或保存一个连接并使用其名称。密码会加密存储。",
      ),
    });
  }
}
