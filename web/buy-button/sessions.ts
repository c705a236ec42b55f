import type { Login } from '../shared/login.ts';
import { SaleFeed } from '../shared/sale-feed.ts';
import { Visit } from '../shared/visit.ts';

export interface Session {
  feed: SaleFeed;
  visit: Visit | undefined;
}

const open = new Map<string, { session: Session; users: number; stop: AbortController }>();

/** A page's buttons for one sale and login share a session, and so one token, one socket and one purchase at a time. */
export function joinSession(url: string, saleId: string, login: Login | undefined, until: AbortSignal): Session {
  const key = JSON.stringify([saleId, login?.jwt]);
  const shared = open.get(key) ?? start(url, saleId, login);
  open.set(key, shared);
  shared.users++;
  until.addEventListener('abort', () => {
    if (--shared.users > 0) return;
    open.delete(key);
    shared.stop.abort();
  });
  return shared.session;
}

function start(url: string, saleId: string, login: Login | undefined) {
  const stop = new AbortController();
  const feed = new SaleFeed(url, saleId, stop.signal);
  return { session: { feed, visit: login && new Visit(feed, login, 'buy-button', stop.signal) }, users: 0, stop };
}
