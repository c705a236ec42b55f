import type { PublicSale } from '../../src/client/index.ts';
import { loginLink } from './login.ts';
import { inTab, onDevice } from './saved.ts';
import { Store } from './store.ts';

const FRAGMENT_KEY = ['fragment'];

interface AccountState {
  jwt?: string | undefined;
  /** The JWT came in this page's own address, and not from storage. */
  arrived?: boolean;
}

/** The JWT that the shop's login has handed over in the address. All the tabs of an origin share it. */
export class Account extends Store<AccountState> {
  readonly #key: string[];

  constructor(engineUrl: string) {
    super({});
    this.#key = ['jwt', engineUrl];
    this.#read();
    this.#takeFromAddress();
    addEventListener('hashchange', () => this.#takeFromAddress());
    addEventListener('storage', () => this.#read());
    // The Back button can revive this page as it was, after its buyer has signed out or another has signed in.
    addEventListener('pageshow', ({ persisted }) => persisted && this.#read());
  }

  /** Goes to the shop's login, if the sale names one. */
  signIn(sale: PublicSale): void {
    const link = loginLink(sale);
    if (link === undefined) return;
    // The JWT will come back in place of the page's own fragment.
    inTab.save(FRAGMENT_KEY, location.hash);
    location.assign(link);
  }

  signOut(): void {
    if (this.state.jwt === undefined) return;
    onDevice.save(this.#key, undefined);
    this.set({ jwt: undefined, arrived: false });
  }

  /** Removes a JWT that has stopped working from the device. This page keeps it, to tell the buyer what happened. */
  discard(jwt: string): void {
    if (onDevice.load(this.#key) === jwt) onDevice.save(this.#key, undefined);
  }

  #read(): void {
    const jwt = onDevice.load<string>(this.#key);
    if (jwt !== this.state.jwt) this.set({ jwt, arrived: false });
  }

  /** The JWT must not be bookmarked, or shared with the link. */
  #takeFromAddress(): void {
    const jwt = new URLSearchParams(location.hash.slice(1)).get('jwt');
    if (jwt === null) return;
    const address = new URL(location.href);
    address.hash = inTab.load<string>(FRAGMENT_KEY) ?? '';
    inTab.save(FRAGMENT_KEY, undefined);
    history.replaceState(history.state, '', address);
    onDevice.save(this.#key, jwt);
    this.set({ jwt, arrived: true });
  }
}
