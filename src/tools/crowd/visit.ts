import { pollPauseMs, standingOf } from '../../client/standing.ts';
import type { PublicRoom } from '../../features/room/schemas.ts';
import { pause } from '../../platform/loop.ts';
import type { CrowdOptions, Habits, Pace } from './options.ts';
import { type Random, seeded } from './random.ts';
import { type Departure, type Line, leavesDoubt, type Reply, type Selection, type Step } from './record.ts';
import type { Call, Heard, Wire } from './wire.ts';

export type Setting = CrowdOptions & { habits: Habits; pace: Pace; wire: Wire };
type Ending = Pick<Departure, 'outcome' | 'code'>;

/** Thrown without a stack, because a whole crowd may give up at once. */
const OUT_OF_PATIENCE = Symbol('out of patience');
const RESEND_MS = 100;
/** The longest that a healthy room's frontier stands, beyond the time between two admissions. */
const ROOM_STEP_MS = 5_000;

/** One unit of the last line, unless the order has no other. */
function oneOfSeveral(lines: Selection): Selection | undefined {
  const last = lines.at(-1);
  return last && (lines.length > 1 || last.quantity > 1) ? [{ sku: last.sku, quantity: 1 }] : undefined;
}

/** One buyer, from arriving to leaving. It keeps to docs/api-buyer.md, and hides no attempt from the recorder. */
export class Visit {
  readonly #setting: Setting;
  readonly #buyer: number;
  readonly #jwt: string;
  readonly #selection: Selection;
  readonly #random: Random;
  #givesUpAt: number;
  #pass: string | undefined;
  #gateway: number;
  #id: string | undefined;
  /** An attempt at the present request may have been taken. */
  #inDoubt = false;

  constructor(setting: Setting, buyer: number) {
    this.#setting = setting;
    this.#buyer = buyer;
    this.#jwt = setting.jwtOf(buyer);
    this.#random = seeded(setting.seed, buyer);
    this.#selection = setting.selectionOf(buyer, this.#random);
    this.#gateway = Math.floor(this.#random() * setting.gateways.length);
    this.#givesUpAt = performance.now() + setting.pace.patienceMs;
  }

  async run(): Promise<Ending> {
    try {
      return await this.#shop();
    } catch (error) {
      if (error === OUT_OF_PATIENCE) return { outcome: 'gave_up' };
      throw error;
    }
  }

  async #shop(): Promise<Ending> {
    const { saleId, catalog, habits } = this.#setting;
    if (catalog !== undefined) await this.#once('page', { method: 'GET', path: `/seckill/sales/${saleId}` }, catalog);
    const refusal = this.#setting.throughRoom ? await this.#waitInRoom() : undefined;
    if (refusal !== undefined) return { outcome: 'refused', code: refusal };
    const { status, code, sku } = await this.#buy();
    if (status === 'SUCCESS') return this.#settle(this.#selection);
    if (status === 'FAILED') return { outcome: 'failed', code };
    return code === 'sold_out' && this.#chance('wait', habits.wait) ? this.#wait(sku) : { outcome: 'refused', code };
  }

  /** Resolves to the code of a refusal, or to nothing once the buyer is admitted. */
  async #waitInRoom(): Promise<string | undefined> {
    const { saleId, catalog, pace, signal } = this.#setting;
    const enter = async (): Promise<Reply> => {
      const place = await this.#call('enter', {
        method: 'POST',
        path: '/seckill/room',
        body: { saleId, pass: this.#pass },
      });
      this.#pass = place.pass;
      return place;
    };
    const read: Call = { method: 'GET', path: `/seckill/sales/${saleId}/room`, bearer: undefined };
    let place = await enter();
    for (let frontier = -1, waitSeconds = place.waitSeconds ?? 0; place.admitted === false; ) {
      if (place.soldOut) return 'sold_out';
      const pauseMs = pollPauseMs(waitSeconds, this.#random());
      // Patience is for calls that fail, and for a frontier that stands. The first pause must not use it up.
      if (frontier < 0) this.#givesUpAt += pauseMs;
      await pause(pauseMs, signal);
      if (signal?.aborted) throw OUT_OF_PATIENCE;
      const room = (await this.#call('room', read, () => read, catalog)) as Reply & PublicRoom;
      if (room.code !== undefined || room.soldOut) return room.code ?? 'sold_out';
      if (room.frontier > frontier) {
        this.#givesUpAt = performance.now() + pace.patienceMs + ROOM_STEP_MS + 60_000 / room.admitPerMinute;
      } else if (performance.now() > this.#givesUpAt) throw OUT_OF_PATIENCE;
      frontier = room.frontier;
      const standing = standingOf(room, place.rank ?? 0);
      waitSeconds = standing.waitSeconds;
      if (standing.admitted) place = await enter();
    }
    return place.code;
  }

  async #buy(): Promise<Reply> {
    const { saleId, habits } = this.#setting;
    for (;;) {
      this.#id = undefined;
      const issued = await this.#call('token', {
        method: 'POST',
        path: '/seckill/token',
        body: { saleId, pass: this.#pass },
      });
      if (issued.token === undefined) return issued;
      this.#id = issued.requestId;
      const lines = this.#selection;
      const purchase = { saleId, ...(lines.length > 1 ? { lines } : lines[0]), token: issued.token };
      this.#inDoubt = false;
      const first: Call = {
        method: 'POST',
        path: '/seckill',
        body: purchase,
        mayWait: !this.#chance('poll', habits.poll),
      };
      const again = (): Call => ({ ...first, body: { ...purchase, retry: true, inDoubt: this.#inDoubt || undefined } });

      let reply = await this.#call('buy', first, again);
      for (let polls = 0; reply.status === 'PROCESSING'; polls++) {
        await this.#rest(this.#pollMs(polls));
        const path = `/seckill/result/poll?saleId=${saleId}&requestId=${this.#id}`;
        reply = await this.#call('poll', { method: 'GET', path });
        if (reply.code === 'unknown_request') reply = await this.#call('buy', again());
      }
      if (reply.status === 'SUCCESS' && this.#chance('repeat', habits.repeat)) await this.#call('buy', again());
      // This is said only of a token that has no order, and can no longer get one.
      if (reply.code !== 'token_expired') return reply;
    }
  }

  /** A place is for one item, so a buyer with a basket waits for the line that was sold out. */
  async #wait(soldOut: Reply['sku']): Promise<Ending> {
    const { saleId, pace, signal } = this.#setting;
    const { sku, quantity } = this.#selection.find((line) => line.sku === (soldOut ?? line.sku)) as Line;
    const path = `/seckill/line?saleId=${saleId}`;
    const leavesAt = performance.now() + pace.lineMs;
    this.#id = undefined;
    const body = { saleId, skus: [sku], quantity, pass: this.#pass };
    let place = await this.#call('join', { method: 'POST', path: '/seckill/line', body });
    for (let polls = 0; place.status === 'WAITING' || place.status === 'WON'; polls++) {
      await this.#rest(2 * this.#pollMs(polls), signal);
      place = await (signal?.aborted || performance.now() >= leavesAt
        ? this.#call('leave', { method: 'DELETE', path })
        : this.#call('place', { method: 'GET', path }));
    }
    if (place.code !== undefined) return { outcome: 'refused', code: place.code };
    if (place.status !== 'SERVED') return { outcome: 'left_line' };
    this.#id = place.id;
    return this.#settle([{ sku, quantity }]);
  }

  async #settle(ordered: Selection): Promise<Ending> {
    const { habits, pace, checkout, seed } = this.#setting;
    const random = seeded(seed, `${this.#buyer}/settle`);
    const choice = random();
    if (choice >= habits.pay + habits.cancel) return { outcome: 'ordered' };
    await pause(random() * pace.thinkMs);
    const kept = oneOfSeveral(ordered);
    if (kept && this.#chance('reduce', habits.reduce)) {
      await this.#call('reduce', { method: 'POST', path: `/seckill/orders/${this.#id}/reduce`, body: { lines: kept } });
    }
    if (checkout && choice < habits.pay) {
      const asShop = (step: 'pay' | 'refund', body: object): Promise<Reply> => {
        const call: Call = { method: 'POST', path: `/admin/orders/${this.#id}/${step}`, body, bearer: checkout.key };
        return this.#call(step, call, () => call, checkout.url);
      };
      const { status, lines = [] } = await asShop('pay', { paymentId: `crowd-${this.#id}` });
      const returned = status === 'PAID' && oneOfSeveral(lines);
      if (returned && this.#chance('refund', habits.refund)) {
        await asShop('refund', { refundId: `crowd-${this.#id}`, restock: true, lines: returned });
      }
      return { outcome: status === 'PAID' ? 'paid' : 'ordered' };
    }
    const { status } = await this.#call('cancel', { method: 'POST', path: `/seckill/orders/${this.#id}/cancel` });
    return { outcome: status === 'CANCELLED' ? 'cancelled' : 'ordered' };
  }

  /** Resends for as long as the outcome is unknown or the buyer is told to slow down. */
  async #call(step: Step, first: Call, again = (): Call => first, origin?: string): Promise<Reply> {
    for (let failures = 0; ; failures++) {
      const { status, reply, retryAfterMs } = await this.#once(step, failures === 0 ? first : again(), origin);
      if (step === 'buy' && leavesDoubt({ status, reply })) this.#inDoubt = true;
      if (status !== 0 && status !== 429 && status < 500) return reply;
      this.#gateway++;
      await this.#rest((retryAfterMs ?? 0) + RESEND_MS * 2 ** Math.min(failures, 3) * this.#random());
    }
  }

  async #once(step: Step, call: Call, origin?: string): Promise<Heard> {
    const { wire, gateways, recorder } = this.#setting;
    const to = origin ?? (gateways[this.#gateway % gateways.length] as string);
    const heard = await wire.send(to, { bearer: this.#jwt, ...call });
    recorder.answer({ buyer: this.#buyer, selection: this.#selection, step, id: this.#id, ...heard });
    return heard;
  }

  async #rest(ms: number, signal?: AbortSignal): Promise<void> {
    if (performance.now() + ms > this.#givesUpAt) throw OUT_OF_PATIENCE;
    await pause(ms, signal);
  }

  #pollMs(polls: number): number {
    return this.#setting.pace.pollMs * Math.min(1.5 ** polls, 8);
  }

  /** Each habit has a stream of its own, so that a buyer's character does not depend on how many calls failed. */
  #chance(habit: string, share: number): boolean {
    return share > 0 && seeded(this.#setting.seed, `${this.#buyer}/${habit}`)() < share;
  }
}
