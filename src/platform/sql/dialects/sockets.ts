import type { Duplex } from 'node:stream';
import { waitAtMost } from '../../loop.ts';
import type { Db } from '../dialect.ts';

const GOODBYE_MS = 1_000;

/** The open sockets of all pools. The drivers close a connection by asking the server, which a dead link never ends. */
export class Sockets {
  readonly #open = new Set<Duplex>();

  add(socket: Duplex): void {
    this.#open.add(socket);
    socket.once('close', () => this.#open.delete(socket));
  }

  destroyAll(): void {
    for (const socket of this.#open) socket.destroy(new Error('the connections to the database are being replaced'));
  }

  /** Closes the pools politely if the server answers, and by force if not. */
  async close(pools: readonly Db[]): Promise<void> {
    await waitAtMost(GOODBYE_MS, Promise.all(pools.map((pool) => pool.destroy())));
    this.destroyAll();
  }
}
