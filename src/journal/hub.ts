import type { Entry } from '../sale/entry.ts';

/** The news that a sale's journal has a new head. The same news may come more than once, and out of order. */
export interface NewHead {
  saleId: string;
  headId: string;
  /** The sale's revision, where the source knows that it may have changed. */
  revision?: number | undefined;
  /** Given when this process committed it, which saves reading it back. */
  entry?: Entry;
  /** The entry may let purchases win that had to be refused. The watcher cannot tell. */
  opens?: boolean;
}

/**
 * Where one process hears of commits. There are three sources: its own committer, a notice over Redis, and the
 * watcher. Listeners do not need to know which one it was.
 */
export class Hub {
  readonly #listeners = new Set<(head: NewHead) => void>();

  /** Returns the way to stop listening. A listener must not throw. */
  listen(listener: (head: NewHead) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  announce(head: NewHead): void {
    for (const listener of this.#listeners) listener(head);
  }
}
