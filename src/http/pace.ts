import type { Server } from 'node:net';

const PER_TURN = 32;
/** Buyers wait no longer than this for a run of new connections to end. */
const MAX_HOLD_MS = 1_000;
/**
 * After that, one turn in this many serves buyers. A few requests in every turn would each make a call to the gate and
 * a commit of their own, and so slow down both serving and accepting.
 */
const SERVING_EVERY = 16;

/**
 * How many buyers' requests may start in one turn of the event loop. Accepting comes first.
 *
 * Node accepts one connection a turn, so an operator's new connection waits one turn for each that came before it.
 * And when the kernel's queue is full, it drops a new connection, whose client tries again only after a second.
 */
export class Pace {
  /** A turn without a new connection shows that none is waiting. Buyers then get a whole turn, whatever it accepts. */
  #state: 'idle' | 'accepting' | 'caught up' = 'idle';
  #acceptedInThisTurn = false;
  #acceptingSince = 0;
  #turns = 0;

  constructor(server: Server) {
    server.on('connection', () => {
      this.#acceptedInThisTurn = true;
      if (this.#state !== 'idle') return;
      this.#startAccepting();
      setImmediate(this.#endTurn);
    });
  }

  get perTurn(): number {
    if (this.#state !== 'accepting') return PER_TURN;
    const isHeld = performance.now() - this.#acceptingSince < MAX_HOLD_MS;
    return isHeld || this.#turns % SERVING_EVERY !== 0 ? 0 : PER_TURN;
  }

  #startAccepting(): void {
    this.#state = 'accepting';
    this.#acceptingSince = performance.now();
  }

  readonly #endTurn = (): void => {
    if (!this.#acceptedInThisTurn) this.#state = this.#state === 'accepting' ? 'caught up' : 'idle';
    else if (this.#state === 'caught up') this.#startAccepting();
    this.#acceptedInThisTurn = false;
    this.#turns++;
    if (this.#state !== 'idle') setImmediate(this.#endTurn);
  };
}
