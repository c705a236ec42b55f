import { readLogin } from '../shared/login.ts';
import { SaleFeed } from '../shared/sale-feed.ts';
import type { Session } from '../shared/scene.ts';
import { Visit } from '../shared/visit.ts';

const FIRST_BACKOFF_MS = 1_000;
const MAX_BACKOFF_MS = 30_000;

/** Values that are made for their first user, and stopped when their last user leaves. */
class Shared<Value> {
  readonly #open = new Map<string, { value: Value; users: number; stop: AbortController }>();

  join(key: string, until: AbortSignal, make: (signal: AbortSignal) => Value): Value {
    const stop = new AbortController();
    const shared = this.#open.get(key) ?? { value: make(stop.signal), users: 0, stop };
    this.#open.set(key, shared);
    shared.users++;
    until.addEventListener('abort', () => {
      if (--shared.users > 0) return;
      this.#open.delete(key);
      shared.stop.abort();
    });
    return shared.value;
  }
}

const feeds = new Shared<SaleFeed>();
const sessions = new Shared<Session>();
/** The logins in a row that were turned down. A shop's page may answer each one with another bad JWT, for ever. */
let rejections = 0;

/** A page's buttons for one sale and login share a session, and so one token, one socket and one purchase at a time. */
export function joinSession(url: string, saleId: string, jwt: string | undefined, until: AbortSignal): Session {
  return sessions.join(JSON.stringify([saleId, jwt]), until, (signal) => {
    const feed = feeds.join(saleId, signal, (stop) => new SaleFeed(url, saleId, stop));
    const login = readLogin(jwt);
    const backoffMs = rejections < 2 ? 0 : Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (rejections - 2));
    const visit = login && new Visit(feed, login, 'buy-button', signal, backoffMs);
    visit?.subscribe(() => {
      if (visit.state.barred === 'unauthenticated') rejections++;
      else if (visit.state.lapsesLeft !== undefined) rejections = 0;
    }, signal);
    return { feed, jwt, visit };
  });
}
