/** The database's time, kept by this process's monotonic clock. A host whose own clock is wrong still agrees with the rest. */
export class Clock {
  #offsetMs = Date.now() - performance.now();

  readonly now = (): number => Math.round(performance.now() + this.#offsetMs);

  /** The database read `time` between `sentAt` and `receivedAt`. The offset moves only as far as needed to fit that. */
  observe(time: number, sentAt: number, receivedAt: number): void {
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, time - receivedAt), time + 1 - sentAt);
  }
}
