import { BusyError } from './errors.ts';

export interface BatcherOptions<In, Out> {
  maxBatch: number;
  /** Batches under way at once, over all keys. Keys take turns, so a busy one cannot starve a quiet one. */
  maxRunning: number;
  /** Inputs waiting under one key, past which more are refused as busy. */
  maxWaiting: number;
  /**
   * Gives one output for each input. An output that is a promise delays its caller, but not the next batch.
   * `handOver` lets the next batch start before this one has ended, and resolves once it has had the chance.
   */
  run(key: string, inputs: In[], handOver: () => Promise<void>): Promise<(Out | Promise<Out>)[]>;
}

interface Waiter<In, Out> {
  input: In;
  urgent: boolean;
  resolve(output: Out | Promise<Out>): void;
  reject(error: unknown): void;
}

/** Runs one batch at a time for each key. It never waits to fill a batch: it takes what arrived during the last. */
export class Batcher<In, Out> {
  readonly #options: BatcherOptions<In, Out>;
  /** A key is here from its first input until it is idle again. */
  readonly #waiting = new Map<string, Waiter<In, Out>[]>();
  readonly #turns: string[] = [];
  #running = 0;

  constructor(options: BatcherOptions<In, Out>) {
    this.#options = options;
  }

  /** An urgent input goes ahead of all but earlier urgent ones, and is taken however long the wait is. */
  submit(key: string, input: In, urgent = false): Promise<Out> {
    return new Promise((resolve, reject) => {
      const waiter = { input, urgent, resolve, reject };
      const waiting = this.#waiting.get(key);
      if (waiting === undefined) {
        this.#waiting.set(key, [waiter]);
        this.#queueTurn(key);
      } else if (urgent) waiting.splice(waiting.findLastIndex((other) => other.urgent) + 1, 0, waiter);
      else if (waiting.length < this.#options.maxWaiting) waiting.push(waiter);
      else reject(new BusyError('too many requests are waiting'));
    });
  }

  // Starting after this turn of the event loop lets the sockets that are readable now share a batch.
  #queueTurn(key: string): void {
    this.#turns.push(key);
    setImmediate(() => this.#startTurns());
  }

  #startTurns(): void {
    while (this.#running < this.#options.maxRunning) {
      const key = this.#turns.shift();
      if (key === undefined) return;
      void this.#runBatch(key);
    }
  }

  async #runBatch(key: string): Promise<void> {
    const waiting = this.#waiting.get(key) ?? [];
    const batch = waiting.splice(0, this.#options.maxBatch);
    let holding = true;
    const release = (): void => {
      if (holding) this.#release(key, waiting);
      holding = false;
    };
    const handOver = (): Promise<void> => {
      release();
      return new Promise((next) => setImmediate(next));
    };
    this.#running++;
    try {
      const inputs = batch.map((waiter) => waiter.input);
      const outputs = await this.#options.run(key, inputs, handOver);
      for (const [index, waiter] of batch.entries()) waiter.resolve(outputs[index] as Out | Promise<Out>);
    } catch (error) {
      for (const waiter of batch) waiter.reject(error);
    }
    release();
  }

  #release(key: string, waiting: readonly unknown[]): void {
    this.#running--;
    if (waiting.length > 0) {
      this.#queueTurn(key);
    } else {
      this.#waiting.delete(key);
      this.#startTurns();
    }
  }
}
