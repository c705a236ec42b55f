import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { type AdminClient, createAdminClient, SpillwayError } from '../../src/client/admin.ts';
import { allows, type KeyScope } from '../../src/features/keys/schemas.ts';

/** A proxy may serve the engine under a path. */
export const ENGINE_URL: string = location.origin + location.pathname.replace(/\/console$/, '');

export interface Login {
  key: string;
  scope: KeyScope;
  /** The only sales that the key may reach. */
  sales?: string[] | undefined;
}

export interface Session extends Login {
  admin: AdminClient;
  signOut(reason?: string): void;
  /** Shows a failure whose button or dialog is gone, until the operator dismisses it. */
  report(failure: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => useContext(SessionContext) as Session;
export const useAdmin = (): AdminClient => useSession().admin;
export const useMay = (needed: KeyScope): boolean => allows(useSession().scope, needed);
export const useAllSales = (): boolean => useSession().sales === undefined;

/** With one retry, so that trouble shows at once. Live figures are asked for again anyway. */
export const connect = (key: string): AdminClient => createAdminClient({ url: ENGINE_URL, key, retries: 1 });

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof SpillwayError && error.code === code;
}
