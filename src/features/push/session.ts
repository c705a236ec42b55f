import type { RawData, WebSocket } from 'ws';
import type { Pushed } from '../../api/orders.ts';
import { resultView } from '../../api/views.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { mayEnter } from '../../checkout/buyer.ts';
import { Unauthenticated } from '../../http/identity/claims.ts';
import type { BuyerChecks } from '../../http/identity/require-buyer.ts';
import { type ProblemCode, problemOf } from '../../http/problems.ts';
import { couldExist } from '../../http/routing.ts';
import type { Feeds, Listener } from '../../journal/feeds.ts';
import type { Result, Sale } from '../../sale/model.ts';

const LOGIN_MS = 5_000;
/** Hundreds of results, beyond what the kernel holds. A reader that far behind is dropped, and polls instead. */
const MAX_UNREAD_BYTES = 256 * 1_024;
export const SERVICE_RESTART = 1012;

export type SessionParts = BuyerChecks & { catalog: Catalog; feeds: Feeds };

/** One socket: a login, and then that buyer's results in that sale. */
export class Session implements Listener {
  readonly #socket: WebSocket;
  readonly #parts: SessionParts;
  #loginTimer: NodeJS.Timeout | undefined;
  #login: { buyerId: string; expiresAt: number; sale: Sale; leave(): void } | undefined;
  #ready = false;
  #answeredPing = true;

  constructor(socket: WebSocket, parts: SessionParts) {
    this.#socket = socket;
    this.#parts = parts;
    this.#loginTimer = setTimeout(() => this.#refuse('unauthenticated', 'No login came in time.'), LOGIN_MS);
    socket.on('message', (data) => this.#receive(data));
    socket.on('ping', () => this.#dropIfSlow());
    socket.on('pong', () => {
      this.#answeredPing = true;
    });
    // `close` follows.
    socket.on('error', () => {});
    socket.on('close', () => this.#end());
  }

  result(result: Result): void {
    if (this.#login === undefined || !this.#ready) return;
    const { sale: atLogin } = this.#login;
    // The newest details if they are at hand, for the checkout link. Waiting for them would reorder results.
    const sale = this.#parts.catalog.held(atLogin.id) ?? atLogin;
    this.#send({ type: 'result', ...resultView(sale, result) });
  }

  lost(): void {
    this.close(SERVICE_RESTART);
  }

  close(code: number, reason?: string): void {
    this.#end();
    this.#socket.close(code, reason);
  }

  heartbeat(): void {
    const login = this.#login;
    if (!this.#answeredPing) this.#socket.terminate();
    else if (login && this.#parts.now() >= login.expiresAt) this.#refuse('unauthenticated', 'The JWT has expired.');
    else if (login && this.#parts.blocking.blocksBuyer(login.buyerId)) this.#refuse('blocked');
    else this.#socket.ping();
    this.#answeredPing = false;
  }

  #receive(data: RawData): void {
    if (this.#loginTimer === undefined) {
      this.#refuse('invalid_request', 'A socket takes one message: its login.');
      return;
    }
    clearTimeout(this.#loginTimer);
    this.#loginTimer = undefined;
    this.#logIn(String(data)).then(
      (code) => code && this.#refuse(code),
      (error: unknown) => {
        if (error instanceof Unauthenticated) this.#refuse('unauthenticated', error.message);
        else if (error instanceof SyntaxError) this.#refuse('invalid_request', 'Send JSON: {"jwt": …, "saleId": …}.');
        else this.#refuse('busy');
      },
    );
  }

  async #logIn(text: string): Promise<ProblemCode | undefined> {
    const { identity, blocking, calls, catalog, feeds, now } = this.#parts;
    const { jwt, saleId } = JSON.parse(text) ?? {};
    if (typeof jwt !== 'string' || typeof saleId !== 'string') throw new SyntaxError();
    const buyer = await identity.verify(jwt);
    if (blocking.blocksBuyer(buyer.id)) return 'blocked';
    if (calls.take('socket', buyer.id, now()) > 0) return 'rate_limited';
    const sale = couldExist(saleId) ? await catalog.visible(saleId) : undefined;
    if (sale === undefined || !mayEnter(sale, buyer)) return 'unknown_sale';
    if (this.#socket.readyState !== this.#socket.OPEN) return undefined;

    const listening = feeds.listen(saleId, buyer.id, this);
    if (listening === undefined) return 'rate_limited';
    this.#login = { buyerId: buyer.id, expiresAt: Number(buyer.claims.exp) * 1_000, sale, leave: listening.leave };
    await listening.ready;
    this.#ready = true;
    this.#send({ type: 'ready' });
    return undefined;
  }

  #refuse(code: ProblemCode, detail?: string): void {
    const problem = problemOf(code, detail === undefined ? undefined : { detail });
    this.#send({ type: 'error', code, detail: problem.detail });
    this.close(4_000 + problem.status, code);
  }

  #send(message: Pushed): void {
    this.#socket.send(JSON.stringify(message));
    this.#dropIfSlow();
  }

  #dropIfSlow(): void {
    if (this.#socket.bufferedAmount > MAX_UNREAD_BYTES) this.#socket.terminate();
  }

  #end(): void {
    clearTimeout(this.#loginTimer);
    this.#login?.leave();
    this.#login = undefined;
  }
}
