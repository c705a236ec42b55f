import type { NewHead } from '../../journal/hub.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { type CheckedRequest, isRefusal, type Refusal } from '../../sale/commands.ts';
import type { Request, Sale } from '../../sale/model.ts';
import type { Progress } from './admission.ts';
import { Outlook, type OutlookStores } from './outlook.ts';
import type { PurchaseRates } from './rates.ts';

/** A sale is followed once the stores have refused this many of its purchases. For fewer, following costs more. */
export const LOSERS_TO_FOLLOW = 50;
const MAX_SALES = 250;
/** The memory of all outlooks together, counted in holders. */
const MAX_SIZE = 2_000_000;
const MAX_CHECKING = 4;
const CHECK_EVERY_MS = 250;
const PAUSE_AFTER_FAILURE_MS = 1_000;
/** A sale that nobody asks about for this long is forgotten. One that could not be followed is tried again after it. */
const IDLE_MS = 30_000;

/** The refusals that an outlook can give. */
const OF_A_LOSER: ReadonlySet<string> = new Set(['sold_out', 'not_started', 'ended', 'paused', 'draw_only']);

export interface FromMemoryNeeds extends OutlookStores {
  /** Whether this process hears at once of an opening, whichever process commits it. */
  hearsOpenings(): boolean;
  rates: PurchaseRates;
  clock: Clock;
  metrics: Metrics;
}

interface Followed {
  losers: number;
  outlook: Outlook | undefined;
  /** By this process's clock, which never jumps. */
  lostAt: number;
  nextCheckAt: number;
}

/** Refuses the buyers who cannot win, without a call to Redis or SQL. It follows only the sales that have many. */
export class FromMemory {
  readonly #needs: FromMemoryNeeds;
  readonly #sales = new Map<string, Followed>();
  #checking = 0;

  constructor(needs: FromMemoryNeeds) {
    this.#needs = needs;
  }

  /** For a first attempt. Undefined if only the stores can answer. */
  refusal(sale: Sale, checked: CheckedRequest): Refusal | undefined {
    const { hearsOpenings, rates, clock, metrics } = this.#needs;
    const followed = this.#sales.get(sale.id);
    if (followed?.outlook === undefined || !hearsOpenings()) return undefined;
    const now = clock.now();
    const refusal = followed.outlook.refusal(checked, sale.revision, now);
    if (refusal === undefined) return undefined;
    this.#keepUp(sale.id, followed);
    // As at the gate, a click on a closed sale is free. The sale's rate protects the stores, so it does not apply here.
    const retryAfterMs = refusal.refused === 'sold_out' ? rates.takeOfBuyer(sale.id, checked.request.buyerId, now) : 0;
    metrics.memoryRefusals.add(retryAfterMs > 0 ? 'rate_limited' : refusal.refused);
    return retryAfterMs > 0 ? { refused: 'rate_limited', retryAfterMs } : refusal;
  }

  /** Learns from what the stores answered. */
  noteAnswer(saleId: string, request: Request, answer: Progress | Refusal): void {
    let followed = this.#sales.get(saleId);
    if (!isRefusal(answer)) followed?.outlook?.noteHolders(request);
    else if (OF_A_LOSER.has(answer.refused) && this.#needs.hearsOpenings()) {
      if (followed === undefined) {
        if (this.#sales.size >= MAX_SALES) return;
        followed = { losers: 0, outlook: undefined, lostAt: 0, nextCheckAt: 0 };
        this.#sales.set(saleId, followed);
      }
      followed.losers++;
      this.#keepUp(saleId, followed);
    }
  }

  noteHead({ saleId, opens }: NewHead): void {
    if (opens) this.#sales.get(saleId)?.outlook?.noteOpening();
  }

  forgetIdle(): void {
    const before = performance.now() - IDLE_MS;
    for (const [saleId, { lostAt }] of this.#sales) if (lostAt < before) this.#sales.delete(saleId);
  }

  /** For when the ledger may have lost commits. */
  forgetAll(): void {
    this.#sales.clear();
  }

  /** Only a loser starts a check, so a sale without losers costs nothing. */
  #keepUp(saleId: string, followed: Followed): void {
    followed.lostAt = performance.now();
    if (followed.losers < LOSERS_TO_FOLLOW || followed.lostAt < followed.nextCheckAt) return;
    if (this.#checking < MAX_CHECKING) void this.#check(saleId, followed);
  }

  async #check(saleId: string, followed: Followed): Promise<void> {
    let room = MAX_SIZE;
    for (const other of this.#sales.values()) if (other !== followed) room -= other.outlook?.size ?? 0;
    followed.outlook ??= new Outlook(this.#needs, saleId);
    followed.nextCheckAt = Number.POSITIVE_INFINITY;
    this.#checking++;
    const startedAt = performance.now();
    try {
      const usable = await followed.outlook.check(this.#needs.clock.now(), room);
      if (!usable) followed.outlook = undefined;
      followed.nextCheckAt = startedAt + (usable ? CHECK_EVERY_MS : IDLE_MS);
    } catch {
      // The outlook grows old, and purchases go to the stores. Those report the failure.
      followed.nextCheckAt = performance.now() + PAUSE_AFTER_FAILURE_MS;
    } finally {
      this.#checking--;
    }
  }
}
