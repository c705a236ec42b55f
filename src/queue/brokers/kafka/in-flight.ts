import { pause } from '../../../platform/loop.ts';

/** Per partition: about 3,000 requests, which fill the next two transactions while one commits. */
const MAX_BYTES_IN_FLIGHT = 400_000;
const AGAIN_AFTER_MS = 1_000;

/** A worker's offsets in one partition, while the group assigns that partition to it. */
export class PartitionOffsets {
  /** The offset to fetch from. */
  next: bigint;
  committed: bigint;
  /** In rising order, as that is how they are added. */
  readonly unfinished = new Set<bigint>();

  constructor(start: bigint) {
    this.next = start;
    this.committed = start;
  }

  /** Every record before this offset has been handled. */
  get done(): bigint {
    return this.unfinished.values().next().value ?? this.next;
  }
}

/** The records that are being handled. They outlast a rebalance, and so does the bound on them. */
export class InFlightRecords {
  readonly #handle: (value: string) => Promise<void>;
  readonly #working = new Set<Promise<void>>();
  readonly #bytes = new Map<number, number>();

  constructor(handle: (value: string) => Promise<void>) {
    this.#handle = handle;
  }

  hasRoom(partition: number): boolean {
    return (this.#bytes.get(partition) ?? 0) < MAX_BYTES_IN_FLIGHT;
  }

  /** Kafka cannot deliver one record again, so a rejected one is tried here until the partition is `revoked`. */
  take(partition: number, value: Buffer, revoked: AbortSignal, onDone: () => void): void {
    const count = (bytes: number): unknown => this.#bytes.set(partition, (this.#bytes.get(partition) ?? 0) + bytes);
    const work = async (): Promise<void> => {
      while (!revoked.aborted) {
        try {
          await this.#handle(value.toString());
          return onDone();
        } catch {
          // The handler reports its own failures.
          await pause(AGAIN_AFTER_MS, revoked);
        }
      }
    };
    count(value.length);
    const working = work().then(() => {
      count(-value.length);
      this.#working.delete(working);
    });
    this.#working.add(working);
  }

  async emptied(): Promise<void> {
    await Promise.all(this.#working);
  }
}
