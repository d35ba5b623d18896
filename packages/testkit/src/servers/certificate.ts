import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { runCommand, type TlsIdentity } from "@driftless/servers";

const CONFIG = `[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = keyCertSign
[server]
subjectAltName = DNS:localhost
`;

/** Valid for `localhost` and not for 127.0.0.1, so that one server can show both a matching and a wrong name. */
export async function issueCertificate(folder: string): Promise<TlsIdentity & { caPem: string }> {
  const openssl = (args: string): Promise<string> => runCommand("openssl", args.split(" "), { cwd: folder });
  const read = (name: string): Promise<string> => readFile(join(folder, name), "utf8");
  const request = "req -config openssl.cnf -nodes -newkey rsa:2048";
  await writeFile(join(folder, "openssl.cnf"), CONFIG);
  await openssl(
    `${request} -x509 -days 2 -extensions authority -subj /CN=driftless-test-ca -keyout ca.key -out ca.pem`,
  );
  await openssl(`${request} -subj /CN=localhost -keyout leaf.key -out leaf.csr`);
  await openssl(
    "x509 -req -in leaf.csr -CA ca.pem -CAkey ca.key -set_serial 2 -days 2 -extfile openssl.cnf -extensions server -out leaf.pem",
  );
  return { caPem: await read("ca.pem"), certificate: await read("leaf.pem"), key: await read("leaf.key") };
}
