import { BusyError } from './errors.ts';

export interface BatcherOptions<In, Out> {
  maxBatch: number;
  /** Batches under way at once, over all keys. Keys take turns, so a busy one cannot starve a quiet one. */
  maxRunning: number;
  /** Batches that may start in one turn of the event loop. The other keys go on gathering until a later one. */
  maxStartsPerTurn?: number;
  /** Inputs waiting under one key, past which more are refused as busy. */
  maxWaiting: number;
  /**
   * Gives one output for each input. An output that is a promise delays its caller, but not the next batch.
   * `handOver` lets the next batch start before this one has ended, and resolves once it has had the chance.
   */
  run(key: string, inputs: In[], handOver: () => Promise<void>): Promise<(Out | Promise<Out>)[]>;
  sharing?: Sharing<In, Out>;
}

/** Lets the small batches of several keys run as one, of at most `maxBatch` inputs. One such run is under way at a time. */
export interface Sharing<In, Out> {
  maxKeys: number;
  /** A key with more inputs waiting than this runs alone. */
  maxInputs: number;
  accepts(input: In): boolean;
  run(batches: Map<string, In[]>): Promise<Map<string, Shared<Out>>>;
}

/** A key's outputs. Or else its inputs were not run, and wait for another turn: a shared one, or one of their own. */
export type Shared<Out> = Promise<Out[]> | 'again' | 'alone';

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
  /** The keys whose next batch must not be shared. */
  readonly #alone = new Set<string>();
  /** The keys that wait for their turn, in order. */
  readonly #turns = new Set<string>();
  #running = 0;
  #sharedIsRunning = false;
  #startIsDue = false;
  #startsLeft = 0;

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
      } else if (urgent) waiting.splice(afterUrgent(waiting), 0, waiter);
      else if (waiting.length < this.#options.maxWaiting) waiting.push(waiter);
      else reject(new BusyError('too many requests are waiting'));
    });
  }

  // Starting after this turn of the event loop lets the sockets that are readable now share a batch.
  #queueTurn(key: string): void {
    this.#turns.add(key);
    this.#startSoon();
  }

  #startSoon(): void {
    if (this.#startIsDue) return;
    this.#startIsDue = true;
    setImmediate(() => {
      this.#startIsDue = false;
      this.#startsLeft = this.#options.maxStartsPerTurn ?? Number.POSITIVE_INFINITY;
      this.#startTurns();
    });
  }

  #startTurns(): void {
    const { maxRunning, sharing } = this.#options;
    for (const key of this.#turns) {
      if (this.#running >= maxRunning) return;
      if (this.#startsLeft === 0) {
        this.#startSoon();
        return;
      }
      const shares = sharing !== undefined && this.#canShare(key, sharing);
      if (shares && this.#sharedIsRunning) continue;
      const keys = shares ? this.#gather(sharing) : [key];
      this.#startsLeft--;
      for (const each of keys) this.#turns.delete(each);
      void (shares && keys.length > 1 ? this.#runShared(keys, sharing) : this.#runBatch(key));
    }
  }

  #canShare(key: string, { maxInputs, accepts }: Sharing<In, Out>): boolean {
    const waiting = this.#waiting.get(key) ?? [];
    if (this.#alone.has(key) || waiting.length > maxInputs) return false;
    return waiting.every(({ input, urgent }) => !urgent && accepts(input));
  }

  #gather(sharing: Sharing<In, Out>): string[] {
    const keys: string[] = [];
    let inputs = 0;
    for (const key of this.#turns) {
      if (!this.#canShare(key, sharing)) continue;
      inputs += this.#waiting.get(key)?.length ?? 0;
      if (keys.length > 0 && inputs > this.#options.maxBatch) break;
      if (keys.push(key) === sharing.maxKeys) break;
    }
    return keys;
  }

  async #runShared(keys: string[], sharing: Sharing<In, Out>): Promise<void> {
    const batches = keys.map((key) => {
      const waiting = this.#waiting.get(key) ?? [];
      return { key, waiting, batch: waiting.splice(0) };
    });
    this.#running++;
    this.#sharedIsRunning = true;
    const running = sharing.run(new Map(batches.map(({ key, batch }) => [key, batch.map(({ input }) => input)])));
    const results = await running.catch(() => undefined);
    this.#running--;
    this.#sharedIsRunning = false;
    for (const { key, waiting, batch } of batches) {
      const result = results ? (results.get(key) ?? 'alone') : (running as Promise<never>);
      if (result === 'alone') this.#alone.add(key);
      if (typeof result === 'string') waiting.splice(afterUrgent(waiting), 0, ...batch);
      else void answer(batch, result);
      if (waiting.length > 0) this.#turns.add(key);
      else this.#waiting.delete(key);
    }
    this.#startTurns();
  }

  async #runBatch(key: string): Promise<void> {
    const waiting = this.#waiting.get(key) ?? [];
    const batch = waiting.splice(0, this.#options.maxBatch);
    this.#alone.delete(key);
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

function afterUrgent(waiting: readonly { urgent: boolean }[]): number {
  return waiting.findLastIndex(({ urgent }) => urgent) + 1;
}

function answer<In, Out>(batch: readonly Waiter<In, Out>[], outputs: Promise<Out[]>): Promise<void> {
  return outputs.then(
    (values) => {
      for (const [index, waiter] of batch.entries()) waiter.resolve(values[index] as Out);
    },
    (error: unknown) => {
      for (const waiter of batch) waiter.reject(error);
    },
  );
}
