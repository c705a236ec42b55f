import type { Server } from 'node:net';

const PER_TURN = 32;
/** Buyers wait no longer than this for a run of new connections to end. */
const MAX_HOLD_MS = 1_000;
const PER_TURN_AFTER_HOLD = 2;

/**
 * How many buyers' requests may start in one turn of the event loop. Accepting comes first.
 *
 * Node accepts one connection a turn, so an operator's new connection waits one turn for each that came before it.
 * And when the kernel's queue is full, it drops a new connection, whose client tries again only after a second.
 */
export class Pace {
  #recentAccepts = 0;
  #acceptingSince = 0;

  constructor(server: Server) {
    server.on('connection', () => {
      if (this.#recentAccepts++ === 0) this.#acceptingSince = performance.now();
      // Twice: only a whole turn without a new connection shows that none is waiting.
      setImmediate(() => setImmediate(() => this.#recentAccepts--));
    });
  }

  get perTurn(): number {
    if (this.#recentAccepts === 0) return PER_TURN;
    return performance.now() - this.#acceptingSince < MAX_HOLD_MS ? 0 : PER_TURN_AFTER_HOLD;
  }
}
