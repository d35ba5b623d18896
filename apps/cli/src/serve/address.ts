import { isIPv6 } from "node:net";
import { LOOPBACK, probePort, setupError, systemErrorCode } from "@driftless/servers";
import { words } from "@driftless/spec";

export interface Address {
  host: string;
  port: number;
  /** Reaches the server from this machine. */
  localUrl: string;
}

/** Checked before anything starts, so that a wrong address costs no wait. Port 0 takes a free one. */
export async function checkAddress(host: string, wantedPort: number): Promise<Address> {
  const port = await probePort(wantedPort, host).catch((error: unknown) => {
    throw addressError(host, wantedPort, systemErrorCode(error));
  });
  const local = ["0.0.0.0", "::"].includes(host) ? LOOPBACK : host;
  return { host, port, localUrl: `http://${isIPv6(local) ? `[${local}]` : local}:${port}` };
}

function addressError(host: string, port: number, code: string | undefined): Error {
  const otherPort = words("Choose another with --port.", "请用 --port 另选端口。");
  switch (code) {
    case "EADDRINUSE":
      return setupError("port-in-use", words(`Port ${port} is in use.`, `端口 ${port} 已被占用。`), otherPort);
    case "EACCES":
      return setupError("port-denied", words(`Port ${port} needs root.`, `端口 ${port} 需要 root 权限。`), otherPort);
    case "ERR_SOCKET_BAD_PORT": {
      const message = words("The port must be a number up to 65535.", "端口必须是不大于 65535 的数字。");
      return setupError("port-invalid", message, otherPort);
    }
    default:
      return setupError(
        "host-invalid",
        words(`Cannot listen on "${host}" (${code}).`, `无法监听“${host}”（${code}）。`),
        words("Give --host an address of this machine, or 0.0.0.0 for all.", "请为 --host 指定本机地址，或 0.0.0.0。"),
      );
  }
}
