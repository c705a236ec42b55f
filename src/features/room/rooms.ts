import { formatTime } from '../../api/strings.ts';
import { type Buyer, checkBuyer, explained, mayEnter } from '../../checkout/buyer.ts';
import type { Entrance, Grants } from '../../checkout/entrance.ts';
import { standingOf } from '../../client/standing.ts';
import type { StockedSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import { endOf, opensAt } from '../../sale/model.ts';
import { advanceOf, type Boards, type Reading } from './boards.ts';
import { type Pass, type Passes, placeGrant } from './passes.ts';
import { rankOf } from './ranks.ts';
import type { Reporter } from './reporter.ts';
import { type Room, roomOf } from './room.ts';
import type { RoomPlace } from './schemas.ts';

interface Needs {
  passes: Passes;
  codes: { standsBehind(pass: Pass): Promise<boolean> };
  boards: Boards;
  reporter: Reporter;
  clock: Clock;
}

type Turn = Pick<RoomPlace, 'admitted' | 'position' | 'waitSeconds' | 'rank' | 'turnAt'>;

const NO_GRANTS: Grants = {};
const ADMITTED = { admitted: true, position: 0, waitSeconds: 0 };

const secondsUntil = (time: number, now: number): number => Math.ceil((time - now) / 1_000);

/** With this grant, even an instance whose frontier is behind admits the buyer. */
const ADMITTED_GRANT = 'in';

/** A buyer's side of the waiting rooms. Only the pass of an access code makes work for SQL, and none for Redis. */
export class Rooms implements Entrance {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  check(sale: StockedSale, buyer: Buyer, given: string | undefined): Grants | Promise<Grants | Refusal> {
    return sale.terms.room === undefined && given === undefined ? NO_GRANTS : this.#check(sale, buyer, given);
  }

  async enter(sale: StockedSale, buyer: Buyer, given: string | undefined): Promise<RoomPlace | Refusal> {
    const { passes, boards, clock } = this.#needs;
    if (!mayEnter(sale, buyer)) return { refused: 'unknown_sale' };
    const room = roomOf(sale);
    if (room === undefined) return { refused: 'no_room' };
    const held = given === undefined ? undefined : await passes.open(given, sale, buyer.id);
    if (held && isRefusal(held)) return held;
    const grants = await this.#grantsOf(held);
    const reading = await boards.read(sale, room);

    const now = clock.now();
    if (now >= endOf(sale)) return { refused: 'ended' };
    const { veto, early } = checkBuyer(sale, buyer, false, now, grants);
    if (veto) return explained({ refused: veto }, sale, buyer);
    const skips = early || grants.hasCode;
    const placed = withPlace(sale, held);
    if (!skips && !placed && now < room.opensAt) {
      return { refused: 'not_started', detail: `The waiting room opens at ${formatTime(room.opensAt)}.` };
    }

    const pass = placed ?? {
      saleId: sale.id,
      buyerId: buyer.id,
      arrivedAt: now,
      grants: [...(held?.grants ?? []), placeGrant(sale)],
    };
    const turn = skips ? fixedTurn(opensAt(sale.terms, true), now) : this.#turnOf(room, pass, reading, now, !placed);
    const grant = turn.admitted && !skips && ADMITTED_GRANT;
    const granted = grant && !pass.grants.includes(grant) ? { ...pass, grants: [...pass.grants, grant] } : pass;
    const soldOut = grants.hasCode ? reading.soldOutWithCode : reading.soldOut;
    return { pass: await passes.issue(granted), buyerId: buyer.id, soldOut, ...turn };
  }

  async #check(sale: StockedSale, buyer: Buyer, given: string | undefined): Promise<Grants | Refusal> {
    const { passes, boards, clock } = this.#needs;
    const pass = given === undefined ? undefined : await passes.open(given, sale, buyer.id);
    if (pass && isRefusal(pass)) return pass;
    const grants = await this.#grantsOf(pass);
    const room = roomOf(sale);
    if (room === undefined || grants.hasCode || checkBuyer(sale, buyer, false, clock.now()).early) return grants;
    if (pass?.grants.includes(ADMITTED_GRANT)) return grants;

    const placed = withPlace(sale, pass);
    const turn = placed && this.#turnOf(room, placed, await boards.read(sale, room), clock.now(), false);
    if (turn?.admitted) return grants;
    if (clock.now() >= endOf(sale)) return { refused: 'ended' };
    if (turn) return { refused: 'not_admitted', retryAfterMs: turn.waitSeconds * 1_000 };
    return { refused: 'not_admitted', detail: 'This sale has a waiting room. Get a pass at POST /seckill/room.' };
  }

  /** A pass whose code was revoked is an ordinary pass, so its buyer can still wait and buy like anyone else. */
  async #grantsOf(pass: Pass | undefined): Promise<Grants> {
    return pass && (await this.#needs.codes.standsBehind(pass)) ? { hasCode: true } : NO_GRANTS;
  }

  /** Also counts the buyer: as an entry if `isNew`, and as admitted once the turn has come. */
  #turnOf(room: Room, pass: Pass, reading: Reading, now: number, isNew: boolean): Turn {
    const { reporter } = this.#needs;
    const ranked = rankOf(room.seed, pass.buyerId, pass.arrivedAt - room.startsAt);
    const { rank } = ranked;
    // An early rank is never counted twice. Counting it again mends the counts of a room whose start was moved.
    if (isNew || now < room.startsAt) reporter.entered(room, ranked);
    // A buyer who knew the rank before the start could try accounts until one is good.
    if (now < room.startsAt) {
      return { admitted: false, position: null, waitSeconds: secondsUntil(room.startsAt, now), rank: null };
    }
    if (!isNew && pass.grants.includes(ADMITTED_GRANT)) return { ...ADMITTED, rank };
    const { admitted, position, waitSeconds } = standingOf(advanceOf(room, reading, now), rank);
    if (admitted) reporter.admitted(room, ranked);
    else if (reading.board === undefined) reporter.reportOf(room);
    return { admitted, position, waitSeconds, rank };
  }
}

/** A pass that only an access code gave holds no place. */
function withPlace(sale: StockedSale, pass: Pass | undefined): Pass | undefined {
  return pass?.grants.includes(placeGrant(sale)) ? pass : undefined;
}

/** For a buyer who skips the room, and waits only for the sale to open. */
function fixedTurn(at: number, now: number): Turn {
  const waiting = { admitted: false, position: null, waitSeconds: secondsUntil(at, now) };
  return { ...(now >= at ? ADMITTED : waiting), rank: null, turnAt: formatTime(at) };
}
