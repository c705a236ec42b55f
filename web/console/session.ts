import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { type AdminClient, createAdminClient, SpillwayError } from '../../src/client/admin.ts';

/** A proxy may serve the engine under a path. */
export const ENGINE_URL: string = location.origin + location.pathname.replace(/\/console$/, '');

export interface Session {
  key: string;
  admin: AdminClient;
  signOut(reason?: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => useContext(SessionContext) as Session;
export const useAdmin = (): AdminClient => useSession().admin;

/** With one retry, so that trouble shows at once. Live figures are asked for again anyway. */
export const connect = (key: string): AdminClient => createAdminClient({ url: ENGINE_URL, key, retries: 1 });

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof SpillwayError && error.code === code;
}

/** For a call whose "not found" is an answer rather than a fault. */
export function unless(code: string): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, code)) throw error;
  };
}

export function explain(error: unknown, doing: 'reading' | 'writing'): string {
  if (!(error instanceof SpillwayError)) return error instanceof Error ? error.message : String(error);
  if (error.code === 'forbidden') {
    return `Your key is not allowed to ${doing === 'reading' ? 'see' : 'do'} this. ${error.message}`;
  }
  if (!error.outcomeUnknown) return error.message;
  const cause = error.code === 'busy' ? 'The engine is busy, or cannot reach its database or Redis.' : error.message;
  return doing === 'reading' ? cause : `${cause} It may have been done all the same: check before you try again.`;
}
