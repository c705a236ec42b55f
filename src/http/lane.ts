interface Waiting {
  since: number;
  step(): void;
  connection: { destroyed: boolean } | undefined;
}

/** Runs a limited number of steps in each turn of the event loop. The rest wait, in order. */
export class Lane {
  readonly #waiting: Waiting[] = [];
  readonly #share: () => number;
  #taken = 0;
  #nextTurnPlanned = false;

  /** `share` gives the number of steps that the present turn may have. It can be 0. */
  constructor(share: () => number) {
    this.#share = share;
  }

  get length(): number {
    return this.#waiting.length;
  }

  /** How long the first in line has waited. */
  get delayMs(): number {
    const first = this.#waiting[0];
    return first === undefined ? 0 : performance.now() - first.since;
  }

  /** If `connection` is lost while the step waits, the step is dropped, and takes no share of a turn. */
  run(step: () => void, connection?: Waiting['connection']): void {
    this.#planNextTurn();
    if (this.#waiting.length > 0 || this.#taken >= this.#share()) {
      this.#waiting.push({ since: performance.now(), step, connection });
      return;
    }
    this.#taken++;
    step();
  }

  #planNextTurn(): void {
    if (!this.#nextTurnPlanned) setImmediate(this.#nextTurn);
    this.#nextTurnPlanned = true;
  }

  readonly #nextTurn = (): void => {
    const share = this.#share();
    const steps: Waiting[] = [];
    let seen = 0;
    for (const waiting of this.#waiting) {
      if (steps.length === share) break;
      seen++;
      if (!waiting.connection?.destroyed) steps.push(waiting);
    }
    this.#waiting.splice(0, seen);
    this.#taken = steps.length;
    this.#nextTurnPlanned = false;
    if (steps.length + this.#waiting.length > 0) this.#planNextTurn();
    for (const { step } of steps) step();
  };
}
