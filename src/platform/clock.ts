/** The database's time, kept by this process's monotonic clock. A host whose own clock is wrong still agrees with the rest. */
export class Clock {
  #offsetMs = Date.now() - performance.now();

  readonly now = (): number => Math.round(performance.now() + this.#offsetMs);

  /** The database read `time` at some moment between the two, so the offset is moved only as far as that requires. */
  observe(time: number, sentAt: number, receivedAt: number): void {
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, time - receivedAt), time + 1 - sentAt);
  }
}
