import { useEffect, useRef, useState } from 'preact/hooks';
import type { AdminClient, SpillwayError } from '../../src/client/admin.ts';
import { hasCode, useSession } from './session.ts';

const REVOKED = 'That key no longer works. Sign in again.';
const ROWS = 50;

export interface Loaded<T> {
  /** The last answer. It stays while later calls fail. */
  value?: T | undefined;
  error?: unknown;
  reload(): void;
}

/** Reads at once, and again `everyMs` after each answer. A page is mounted anew for each route, so `read` is fixed. */
export function useLoad<T>(read: (admin: AdminClient) => Promise<T>, everyMs?: number): Loaded<T> {
  const { admin, signOut } = useSession();
  const [state, setState] = useState<Omit<Loaded<T>, 'reload'>>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    let timer: ReturnType<typeof setTimeout>;
    const run = async (): Promise<void> => {
      try {
        const value = await read(admin);
        if (wanted) setState({ value });
      } catch (error) {
        if (!wanted) return;
        if (hasCode(error, 'unauthenticated')) return signOut(REVOKED);
        setState(({ value }) => ({ value, error }));
        if (!(error as SpillwayError).transient) return;
      }
      if (wanted && everyMs) timer = setTimeout(run, everyMs);
    };
    void run();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [round]);
  return { ...state, reload: () => setRound((count) => count + 1) };
}

export interface Listed<T> extends Loaded<{ rows: T[]; more: boolean }> {
  showMore(): void;
}

/** The first rows of a list of any length. More are read from its start again, so that all are equally fresh. */
export function useList<T>(list: (admin: AdminClient) => AsyncIterable<T>, everyMs?: number): Listed<T> {
  const count = useRef(ROWS);
  const loaded = useLoad(async (admin) => {
    const rows: T[] = [];
    for await (const row of list(admin)) {
      if (rows.length >= count.current) return { rows, more: true };
      rows.push(row);
    }
    return { rows, more: false };
  }, everyMs);
  const showMore = (): void => {
    count.current *= 2;
    loaded.reload();
  };
  return { ...loaded, showMore };
}

export interface Action {
  busy: boolean;
  error: unknown;
  run(task: () => Promise<unknown>): Promise<void>;
}

/** Something that the operator does. It runs once at a time, so a double click does it once. */
export function useAction(): Action {
  const { signOut } = useSession();
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, error: undefined });
  const running = useRef(false);
  const run = async (task: () => Promise<unknown>): Promise<void> => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: undefined });
    try {
      await task();
      setState({ busy: false, error: undefined });
    } catch (error) {
      if (hasCode(error, 'unauthenticated')) signOut(REVOKED);
      setState({ busy: false, error });
    }
    running.current = false;
  };
  return { ...state, run };
}
