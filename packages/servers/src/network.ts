import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

/** Listens for a moment, and gives the port that it got. Rejects with the system's error. */
export async function probePort(port: number, host: string): Promise<number> {
  const server = createServer().listen(port, host);
  await once(server, "listening");
  const address = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return address.port;
}

export function freePort(): Promise<number> {
  return probePort(0, LOOPBACK);
}
