/** Where the client keeps passes. `localStorage` fits, and so does a store whose calls are async. */
export interface PassStorage {
  getItem(key: string): string | null | undefined | Promise<string | null | undefined>;
  setItem(key: string, value: string): unknown;
}

/** People share devices, and one buyer's login must not cost another the place. */
const BUYERS_KEPT = 5;

type Kept = [buyerId: string, pass: string];

const keyOf = (saleId: string): string => `spillway-pass:${saleId}`;

/** One buyer's passes. A storage that is full or forbidden is no error: the pass then lasts as long as the client. */
export class PassKeeper {
  readonly #storage: () => PassStorage | null | undefined;
  readonly #held = new Map<string, string>();
  readonly #codes = new EventTarget();

  constructor(storage: PassStorage | null | undefined) {
    const page = globalThis as { window?: { localStorage: PassStorage } };
    this.#storage = () => (storage === undefined ? page.window?.localStorage : storage);
  }

  /** The pass that the engine last gave to this client. */
  held(saleId: string): string | undefined {
    return this.#held.get(saleId);
  }

  /** Without a buyer, the pass that was stored last, which may be somebody else's. */
  async stored(saleId: string, buyerId?: string): Promise<string | undefined> {
    return (await this.#read(saleId)).find(([owner]) => owner === (buyerId ?? owner))?.[1];
  }

  async keep(saleId: string, buyerId: string, pass: string): Promise<void> {
    this.#held.set(saleId, pass);
    const others = (await this.#read(saleId)).filter(([owner]) => owner !== buyerId);
    try {
      await this.#storage()?.setItem(keyOf(saleId), JSON.stringify([[buyerId, pass], ...others].slice(0, BUYERS_KEPT)));
    } catch {
      // The pass is still held in memory.
    }
  }

  async keepFromCode(saleId: string, buyerId: string, pass: string): Promise<void> {
    await this.keep(saleId, buyerId, pass);
    this.#codes.dispatchEvent(new Event(saleId));
  }

  /** Resolves when a code gives a pass for this sale, or when the signal aborts. */
  untilCode(saleId: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        this.#codes.removeEventListener(saleId, done);
        resolve();
      };
      this.#codes.addEventListener(saleId, done);
      if (signal.aborted) done();
      else signal.addEventListener('abort', done);
    });
  }

  async #read(saleId: string): Promise<Kept[]> {
    try {
      const kept: Kept[] = JSON.parse((await this.#storage()?.getItem(keyOf(saleId))) ?? '[]');
      return kept.filter(([, pass]) => typeof pass === 'string');
    } catch {
      return [];
    }
  }
}
