import { parseNumbersAsText } from '../../src/api/claims.ts';
import type { PublicSale } from '../../src/client/index.ts';

export interface Login {
  jwt: string;
  /** Tells buyers apart in this tab, and outlasts a renewed JWT. Only the engine knows which claim is the buyer's id. */
  key: string;
  /** What to call the buyer. It is empty if the JWT does not say. */
  name: string;
  /** The names of the claims that hold some text or a number. */
  claims: readonly string[];
  /** NaN if the JWT does not say. */
  expiresAt: number;
}

/** The claims that differ between two JWTs of one buyer. */
const PASSING_CLAIMS = ['exp', 'iat', 'nbf', 'jti', 'sid', 'nonce', 'auth_time'];

/** Reads a JWT without verifying it, which is the engine's job. Undefined if it is none. */
export function readLogin(jwt: string | null | undefined): Login | undefined {
  if (!jwt || !/^[\w-]+\.[\w-]+\.[\w-]+$/.test(jwt)) return undefined;
  try {
    const binary = atob((jwt.split('.')[1] as string).replaceAll('-', '+').replaceAll('_', '/'));
    const claims = parseNumbersAsText(new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0))));
    const lasting = Object.entries(claims).filter(([name]) => !PASSING_CLAIMS.includes(name));
    const key = firstText(claims.sub) ?? JSON.stringify(lasting.sort(([a], [b]) => (a < b ? -1 : 1)));
    return {
      jwt,
      key,
      claims: Object.keys(claims).filter((name) => firstText(claims[name])?.trim()),
      expiresAt: Number(claims.exp) * 1_000,
      name: firstText(claims.name, claims.sub, claims.preferred_username, claims.email) ?? '',
    };
  } catch {
    return undefined;
  }
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}

/** The shop's login, told to come back to this page. */
export function loginLink({ id, loginUrl }: PublicSale): string | undefined {
  const returnUrl = location.origin + location.pathname + location.search;
  return loginUrl?.replaceAll('{saleId}', id).replaceAll('{returnUrl}', encodeURIComponent(returnUrl));
}
