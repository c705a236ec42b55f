import type { PublicSale } from '../../src/client/index.ts';

export interface Login {
  jwt: string;
  buyerId: string;
  /** The `name` claim, or else the buyer's id. */
  name: string;
}

/** Reads a JWT without verifying it, which is the engine's job. Undefined if it is none. */
export function readLogin(jwt: string | null | undefined): Login | undefined {
  if (!jwt || !/^[\w-]+\.[\w-]+\.[\w-]+$/.test(jwt)) return undefined;
  try {
    const binary = atob((jwt.split('.')[1] as string).replaceAll('-', '+').replaceAll('_', '/'));
    const { sub, name } = JSON.parse(new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0))));
    if (typeof sub !== 'string') return undefined;
    return { jwt, buyerId: sub, name: typeof name === 'string' && name !== '' ? name : sub };
  } catch {
    return undefined;
  }
}

/** The shop's login, told to come back to this page. */
export function loginLink({ id, loginUrl }: PublicSale): string | undefined {
  const returnUrl = location.origin + location.pathname + location.search;
  return loginUrl?.replaceAll('{saleId}', id).replaceAll('{returnUrl}', encodeURIComponent(returnUrl));
}
