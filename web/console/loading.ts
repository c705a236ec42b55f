import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AdminClient, SpillwayError } from '../../src/client/admin.ts';
import { explain } from './problems.ts';
import { hasCode, useSession } from './session.ts';
import { common } from './words/common.ts';
import { say } from './words/frame.ts';

/** A frozen engine gives no error until a call times out. After this long, what is shown is marked as old. */
const PATIENCE_MS = 3_000;
const RETRY_MS = 3_000;
const ROWS = 50;

export interface Loaded<T> {
  /** The last answer. It stays while later calls fail. */
  value?: T | undefined;
  /** When it came. */
  at?: number | undefined;
  error?: unknown;
  /** The call under way is taking too long. */
  late?: boolean;
  reload(): void;
}

/** Reads at once, and again `everyMs` after each answer. A page is mounted anew for each route, so `read` is fixed. */
export function useLoad<T>(read: (admin: AdminClient) => Promise<T>, everyMs?: number): Loaded<T> {
  const { admin, signOut } = useSession();
  const [state, setState] = useState<Omit<Loaded<T>, 'reload'>>({});
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((count) => count + 1);
  useEffect(() => {
    let wanted = true;
    let timer: ReturnType<typeof setTimeout>;
    const run = async (): Promise<void> => {
      let pauseMs = everyMs;
      timer = setTimeout(() => setState((old) => ({ ...old, late: true })), PATIENCE_MS);
      try {
        const value = await read(admin);
        if (!wanted) return;
        setState({ value, at: Date.now() });
      } catch (error) {
        if (!wanted) return;
        if (hasCode(error, 'unauthenticated')) return signOut(say.revoked);
        setState(({ value, at }) => ({ value, at, error }));
        pauseMs = (error as SpillwayError).transient ? Math.min(everyMs ?? RETRY_MS, RETRY_MS) : undefined;
      }
      clearTimeout(timer);
      if (pauseMs) timer = setTimeout(run, pauseMs);
    };
    // A browser slows the timers of a hidden tab, so its figures may be a minute old when it is shown again.
    const wake = (): void => {
      if (everyMs && !document.hidden) reload();
    };
    document.addEventListener('visibilitychange', wake);
    void run();
    return () => {
      wanted = false;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', wake);
    };
  }, [round]);
  return { ...state, reload };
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

/** Something that the operator does, once at a time. If it fails after its form has gone, it is reported by `name`. */
export function useAction(name: string): Action {
  const { signOut, report } = useSession();
  const shown = useRef(true);
  useLayoutEffect(
    () => () => {
      shown.current = false;
    },
    [],
  );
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
      if (hasCode(error, 'unauthenticated')) signOut(say.revoked);
      else if (!shown.current) report(common.failedLater(name, explain(error, 'writing')));
      setState({ busy: false, error });
    }
    running.current = false;
  };
  return { ...state, run };
}
