/** A server's certificate and private key, as PEM text. */
export interface TlsIdentity {
  certificate: string;
  key: string;
}
