/**
 * The origins that our own pages can have: the host that the browser asked for, and the public address if a proxy
 * changes that. The request's URL is no guide, since Next.js writes "localhost" into it.
 */
export function ownOrigins(request: Request | undefined, publicUrl: string | undefined): string[] {
  const host = request && (request.headers.get("host") ?? new URL(request.url).host);
  // better-auth would read * and ? as wildcards.
  const asked = host && /^[\w.:[\]-]+$/.test(host) ? [`http://${host}`, `https://${host}`] : [];
  return publicUrl ? [...asked, new URL(publicUrl).origin] : asked;
}
