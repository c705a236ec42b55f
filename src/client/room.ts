import type { PublicRoom, RoomPlace } from '../features/room/schemas.ts';
import { localProblem, SpillwayError } from './error.ts';
import type { PassKeeper } from './passes.ts';
import { pollPauseMs, standingOf } from './standing.ts';
import { backoffMs, sleep, within } from './timing.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

/** Those who wait for the room to open enter over this long, or over half of the time until the start if that is less. */
const ENTRY_SPREAD_MS = 30_000;
/** The first look after the start is spread over this long. */
const START_SPREAD_MS = 4_000;

export interface RoomProgress {
  /** `closed` until the buyer is in the room, `early` until the sale starts, then `waiting`, and at last `admitted`. */
  stage: 'closed' | 'early' | 'waiting' | 'admitted';
  /** From 1 while `waiting`, and 0 once admitted. Before that it is null. */
  position: number | null;
  /** An estimate. Before the start, the time until the room opens or the sale starts. */
  waitSeconds: number;
  /** The room's latest public answer. It is missing for a buyer who is admitted without waiting. */
  room?: PublicRoom | undefined;
  /** For a buyer who skips the room: the time of admission. */
  turnAt?: string | undefined;
  /** The last call failed, so the figures are old. The client keeps trying. */
  offline: boolean;
}

const NOT_ENTERED = { stage: 'closed', position: null, waitSeconds: 0 } as const;

export interface RoomOptions extends CallOptions {
  onProgress?: ((progress: RoomProgress) => unknown) | undefined;
  /** Keeps waiting when all is sold: for the waitlist, or for units that come back. */
  waitIfSoldOut?: boolean | undefined;
}

export type RoomOutcome =
  /** There is no pass if the sale has no room. */
  | { status: 'ADMITTED'; pass: string | undefined }
  /** The place is kept. With a `waitlist`, `joinLine()` waits on for the buyer's turn. */
  | { status: 'SOLD_OUT'; waitlist: boolean };

export interface RoomNeeds {
  http: Transport;
  anonymous: Transport;
  passes: PassKeeper;
}

/** One wait for a turn. It asks a gateway only to enter and at the turn. In between it reads the cacheable answer. */
export class Waiting {
  readonly #needs: RoomNeeds;
  readonly #saleId: string;
  readonly #options: RoomOptions;
  #place: RoomPlace | undefined;
  #progress: RoomProgress | undefined;

  constructor(needs: RoomNeeds, saleId: string, options: RoomOptions) {
    this.#needs = needs;
    this.#saleId = saleId;
    this.#options = options;
  }

  async run(): Promise<RoomOutcome> {
    for (let failures = 0; ; ) {
      let next: RoomOutcome | number;
      try {
        next = await this.#look();
        failures = 0;
      } catch (error) {
        if (!(error instanceof SpillwayError)) throw error;
        if (error.code === 'no_room') return { status: 'ADMITTED', pass: this.#needs.passes.held(this.#saleId) };
        if (!error.transient) throw error;
        this.#options.onProgress?.({ ...(this.#progress ?? NOT_ENTERED), offline: true });
        next = backoffMs(failures++, Math.max(error.retryAfterMs, 1_000));
      }
      if (typeof next !== 'number') return next;
      const { signal } = this.#options;
      await within(next, signal, (pause) => this.#needs.passes.untilCode(this.#saleId, pause));
      signal?.throwIfAborted();
    }
  }

  /** Resolves to the outcome, or to the milliseconds until the next look. */
  async #look(): Promise<RoomOutcome | number> {
    // A code that was redeemed during the wait has given another pass.
    const replaced = this.#needs.passes.held(this.#saleId) !== this.#place?.pass;
    if (replaced || (this.#place === undefined && this.#progress?.stage !== 'closed')) await this.#enter();
    if (this.#place?.admitted) return this.#admitted(this.#place);
    const call = { signal: this.#options.signal, once: true };
    const room = await this.#needs.anonymous.json<PublicRoom>('GET', path`/seckill/sales/${this.#saleId}/room`, call);
    if (room.state === 'ENDED') throw new SpillwayError(localProblem(409, 'ended', 'The sale has ended.'));
    // With a new seed, the rank that this client knows is wrong.
    const knownHash = this.#progress?.room?.seedHash ?? room.seedHash;
    if (this.#place && knownHash !== room.seedHash) await this.#enter();
    const msUntil = (time: string): number => Date.parse(time) - Date.parse(room.serverTime);

    if (this.#place === undefined) {
      if (msUntil(room.opensAt) > 0) return this.#countDown('closed', msUntil(room.opensAt), room);
      await sleep(Math.random() * Math.max(Math.min(msUntil(room.startsAt) / 2, ENTRY_SPREAD_MS), 0), call.signal);
      await this.#enter();
      return pollPauseMs(0, Math.random());
    }

    const { turnAt } = this.#place;
    const earlyMs = msUntil(turnAt ?? room.startsAt);
    if (earlyMs > 0) return this.#countDown('early', earlyMs, room);
    // A buyer who skips the room may have a code for items that the crowd cannot buy.
    if (room.soldOut && turnAt === undefined && !this.#options.waitIfSoldOut)
      return { status: 'SOLD_OUT', waitlist: room.waitlist };
    let rank = turnAt === undefined ? (this.#place.rank ?? (await earlyRank(room, this.#place.buyerId))) : null;
    if (rank === null || rank < room.frontier) {
      const place = await this.#enter();
      if (place?.admitted) return this.#admitted(place, room);
      rank = place?.rank ?? null;
    }
    // A gateway can be a moment behind the public answer.
    const { position, waitSeconds } = standingOf(room, Math.max(rank ?? 0, room.frontier));
    this.#report({ stage: 'waiting', position, waitSeconds, room });
    return pollPauseMs(room.state === 'PAUSED' ? Math.max(waitSeconds, 10) : waitSeconds, Math.random());
  }

  #countDown(stage: 'closed' | 'early', leftMs: number, room: PublicRoom): number {
    this.#report({ stage, position: null, waitSeconds: Math.ceil(leftMs / 1_000), room });
    // The entries have a spread of their own, and must not miss a start that follows closely.
    const spreadMs = stage === 'closed' ? 1_000 : START_SPREAD_MS;
    const usualMs = pollPauseMs(Number.POSITIVE_INFINITY, Math.random());
    return usualMs < leftMs ? usualMs : leftMs + Math.random() * spreadMs;
  }

  #admitted({ pass }: RoomPlace, room = this.#progress?.room): RoomOutcome {
    this.#report({ stage: 'admitted', position: 0, waitSeconds: 0, room });
    return { status: 'ADMITTED', pass };
  }

  #report(progress: Omit<RoomProgress, 'offline'>): void {
    this.#progress = { ...progress, turnAt: this.#place?.turnAt, offline: false };
    this.#options.onProgress?.(this.#progress);
  }

  /** Undefined while the room has not opened. */
  async #enter(): Promise<RoomPlace | undefined> {
    const { passes } = this.#needs;
    const saleId = this.#saleId;
    const held = passes.held(saleId);
    const sent = held ?? (await passes.stored(saleId));
    let place = sent === undefined ? undefined : await this.#post(sent);
    if (place === undefined) {
      place = await this.#post(undefined);
      if (place === undefined) return undefined;
      // Only the answer tells who the buyer is. An earlier login, or another tab, may have left a better place.
      const own = await passes.stored(saleId, place.buyerId);
      if (own !== undefined && own !== sent) place = (await this.#post(own)) ?? place;
    }
    // A code's pass that came meanwhile must not be overwritten.
    if (passes.held(saleId) !== held) return this.#enter();
    await passes.keep(saleId, place.buyerId, place.pass);
    this.#place = place;
    return place;
  }

  async #post(pass: string | undefined): Promise<RoomPlace | undefined> {
    const call = { body: { saleId: this.#saleId, pass }, signal: this.#options.signal, once: true };
    try {
      return await this.#needs.http.json<RoomPlace>('POST', '/seckill/room', call);
    } catch (error) {
      if (error instanceof SpillwayError && (error.code === 'not_started' || error.problem.field === 'pass'))
        return undefined;
      throw error;
    }
  }
}

/** Worked out here, so that the start sends no crowd to the gateways. Null on a page without HTTPS, which cannot hash. */
async function earlyRank({ seed }: PublicRoom, buyerId: string): Promise<number | null> {
  if (seed === null || crypto.subtle === undefined) return null;
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(`${seed}:${buyerId}`));
  return new Uint8Array(digest, 0, 5).reduce((rank, byte) => rank * 256 + byte, 0);
}
