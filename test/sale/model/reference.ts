// What the API promises, said again as plainly as possible and with none of the engine's code. It keeps no counts:
// every figure is added up from the orders when asked for. A command answers with a refusal's code, or with `ok`.

const sum = (list, of) => list.reduce((total, each) => total + of(each), 0);
const unpaid = (line, order) => (order.status === 'UNPAID' ? line.quantity : 0);
const paid = (line, order) => (order.status === 'PAID' ? line.quantity - line.refundedQuantity : 0);
const held = (line, order) => unpaid(line, order) + paid(line, order);
const writtenOff = (line) => line.writtenOff;
const taken = (line, order) => held(line, order) + line.writtenOff;

/** The units that these lines have of these SKUs, or of all. */
const count = (lines, skus?) => sum(lines, ({ sku, quantity }) => ((skus?.includes(sku) ?? true) ? quantity : 0));
const same = (a, b) => a.length === b.length && a.every(({ sku, quantity }) => count(b, [sku]) === quantity);
const notRefunded = ({ lines }) =>
  lines.map((line) => ({ ...line, quantity: line.quantity - line.refundedQuantity })).filter((line) => line.quantity);
const priceOf = (order, lines = order.lines) => sum(order.lines, (line) => line.unitPrice * count(lines, [line.sku]));

/** The account, and each person behind it. */
export const holdersOf = ({ buyerId, persons = [] }) => [buyerId, ...persons];

export class Reference {
  terms;
  items;
  pools;
  paused = false;
  /** Orders and failed requests, by id. */
  results = new Map();
  /** `[type, id]` of all that was announced. */
  events = [];
  now = 0;

  run(command, now) {
    this.now = now;
    if (!('orderId' in command)) return this[command.type](command) ?? 'ok';
    const order = this.results.get(command.orderId);
    if (!order || order.status === 'FAILED') return 'unknown_order';
    if (command.buyerId !== undefined && command.buyerId !== order.buyerId) return 'unknown_order';
    return this[command.type](order, command) ?? 'ok';
  }

  orders(holder?) {
    return [...this.results.values()].filter(
      (each) => each.status !== 'FAILED' && (holder === undefined || holdersOf(each).includes(holder)),
    );
  }

  /** Adds up a figure over the lines for these SKUs, or for all. */
  total(figure, skus?, holder?) {
    return sum(this.orders(holder), (order) =>
      sum(order.lines, (line) => ((skus?.includes(line.sku) ?? true) ? figure(line, order) : 0)),
    );
  }

  item(sku) {
    return this.items.find((item) => item.sku === sku);
  }

  skusIn(poolId) {
    return this.items.filter((item) => item.pools?.includes(poolId)).map(({ sku }) => sku);
  }

  /** All that limits an item: its own stock and its pools, each with the SKUs that share it. */
  stocksOf(sku) {
    const { stock = Infinity } = this.item(sku);
    const pools = this.pools.filter(({ id }) => this.skusIn(id).includes(sku));
    return [{ stock, skus: [sku] }, ...pools.map(({ id, stock }) => ({ stock, skus: this.skusIn(id) }))];
  }

  figures(skus) {
    const [a, b, c] = [unpaid, paid, writtenOff].map((figure) => this.total(figure, skus));
    return { unpaid: a, paid: b, writtenOff: c };
  }

  taken(skus) {
    return this.total(taken, skus);
  }

  available(sku) {
    return Math.min(...this.stocksOf(sku).map(({ stock, skus }) => stock - this.taken(skus)));
  }

  onSale(sku) {
    return this.available(sku);
  }

  units(holder, sku?) {
    return this.total(held, sku && [sku], holder);
  }

  lapses(holder) {
    return this.orders(holder).filter((order) => order.lapsed).length;
  }

  tooManyLapses(who) {
    return holdersOf(who).some((holder) => this.lapses(holder) >= this.terms.lapsesPerBuyer);
  }

  overLimit(who, lines) {
    return holdersOf(who).some(
      (holder) =>
        this.units(holder) + count(lines) > this.terms.limitPerBuyer ||
        lines.some(
          ({ sku, quantity }) => this.units(holder, sku) + quantity > (this.item(sku).limitPerBuyer ?? Infinity),
        ),
    );
  }

  /** Why someone cannot have all these lines, going by limits and stock alone. */
  shortage(who, lines = who.lines) {
    if (this.overLimit(who, lines)) return 'limit_reached';
    if (lines.some(({ sku, quantity }) => quantity > this.onSale(sku))) return 'sold_out';
    const stocks = lines.flatMap(({ sku }) => this.stocksOf(sku));
    if (stocks.some(({ stock, skus }) => this.taken(skus) + count(lines, skus) > stock)) return 'sold_out';
  }

  hasLoneAddOn(lines) {
    return lines.some(({ sku }) => this.item(sku).requires && count(lines, this.item(sku).requires) === 0);
  }

  slot(sku, { terms, items } = this) {
    const id = items.find((item) => item.sku === sku)?.slot;
    return terms.slots?.find((slot) => slot.id === id) ?? { startsAt: 0, endsAt: Infinity };
  }

  /** Of the whole sale, or of one item. */
  ended(sku?) {
    return this.now >= this.terms.endsAt || this.now >= this.slot(sku).endsAt;
  }

  closed(sku?) {
    if (this.ended(sku)) return 'ended';
    if (this.paused) return 'paused';
    if (this.now < this.terms.startsAt || this.now < this.slot(sku).startsAt) return 'not_started';
  }

  announce(type, order, changes = {}) {
    Object.assign(order, changes, { version: order.version + 1 });
    this.events.push([type, order.id]);
  }

  buy({ request, admitted, veto }) {
    const { id, lines } = request;
    const known = this.results.get(id);
    if (known) return same(known.requested, lines) ? 'ok' : 'token_reused';
    const code =
      veto ??
      (lines.every(({ sku }) => this.item(sku)) ? undefined : 'unknown_item') ??
      (admitted ? undefined : lines.map(({ sku }) => this.closed(sku)).find(Boolean)) ??
      (this.hasLoneAddOn(lines) ? 'requires_item' : undefined) ??
      (this.tooManyLapses(request) ? 'limit_reached' : this.shortage(request));
    if (code && !admitted) return code;
    if (code) {
      this.results.set(id, { ...request, requested: lines, status: 'FAILED', code });
      this.events.push(['request.failed', id]);
      return;
    }
    this.create(request);
  }

  create(request) {
    const lines = request.lines.map((line) => {
      return { ...line, unitPrice: this.item(line.sku).price, refundedQuantity: 0, writtenOff: 0 };
    });
    const order = { ...request, requested: request.lines, lines, version: 0, fees: 0, payments: [], refundIds: [] };
    this.results.set(request.id, order);
    const free = this.terms.requirePayment === false;
    this.announce('order.created', order, {
      status: free ? 'PAID' : 'UNPAID',
      ...this.deadlines(this.now + this.terms.paymentWindowSeconds * 1000),
    });
    if (free) this.announce('order.paid', order);
  }

  deadlines(payBy, promised = 0) {
    return { payBy, graceEndsAt: Math.max(promised, payBy + this.terms.paymentGraceSeconds * 1000) };
  }

  pay(order, { paymentId, amount: stated }) {
    const earlier = order.payments.find((each) => each.paymentId === paymentId);
    if (earlier?.applied) return;
    const amount = stated ?? earlier?.amount ?? priceOf(order);
    let code: string | undefined;
    if (this.terms.requirePayment === false || order.payments.some((each) => each.applied)) code = 'already_paid';
    else if (amount !== priceOf(order)) code = 'amount_mismatch';
    if (code && earlier?.amount === amount) return code;

    const payment = { paymentId, amount, applied: !code };
    if (earlier) Object.assign(earlier, payment);
    else order.payments.push(payment);
    if (code) this.announce('order.payment_rejected', order);
    else if (
      order.status === 'UNPAID' ||
      (order.lapsed && !order.voided && !order.lines.some(({ sku }) => this.ended(sku)) && !this.shortage(order))
    )
      this.announce('order.paid', order, { status: 'PAID', lapsed: false });
    else this.announce('order.refund_due', order, { status: 'REFUND_DUE' });
    return code;
  }

  reinstate(order) {
    if (order.status === 'PAID') return;
    if (order.status !== 'REFUND_DUE') return 'invalid_state';
    const code = this.shortage(order, notRefunded(order));
    if (!code) this.announce('order.paid', order, { status: 'PAID', lapsed: false });
    return code;
  }

  cancel(order, { buyerId }) {
    if (order.status === 'PAID') return 'invalid_state';
    if (order.status === 'UNPAID')
      this.announce('order.cancelled', order, { status: 'CANCELLED', lapsed: buyerId !== undefined });
    else if (buyerId === undefined && ['EXPIRED', 'CANCELLED'].includes(order.status) && order.lapsed && !order.voided)
      this.announce('order.voided', order, { voided: true });
  }

  expire(order) {
    if (order.status === 'UNPAID' && this.now >= order.graceEndsAt)
      this.announce('order.expired', order, { status: 'EXPIRED', lapsed: true });
  }

  extend(order, { payBy }) {
    if (order.status !== 'UNPAID') return 'invalid_state';
    if (payBy < order.payBy) return 'invalid_request';
    if (payBy > order.payBy) this.announce('order.extended', order, this.deadlines(payBy, order.graceEndsAt));
  }

  reduce(order, { lines }) {
    const wasReduced = !same(order.requested, order.lines);
    if (same(order.lines, lines) && (order.status === 'UNPAID' || wasReduced)) return;
    if (order.status !== 'UNPAID') return 'invalid_state';
    if (lines.some(({ sku, quantity }) => quantity > count(order.lines, [sku]))) return 'invalid_request';
    if (this.hasLoneAddOn(lines)) return 'requires_item';
    const kept = order.lines.map((line) => ({ ...line, quantity: count(lines, [line.sku]) }));
    this.announce('order.reduced', order, { lines: kept.filter((line) => line.quantity) });
  }

  refund(order, { refundId, restock, quantity, lines: named, amount }) {
    if (order.refundIds.includes(refundId)) return;
    if (order.status !== 'PAID' && order.status !== 'REFUND_DUE') return 'invalid_state';
    const rest = notRefunded(order);
    const part = quantity !== undefined && quantity !== count(rest);
    if (part && order.lines.length > 1) return quantity > count(rest) ? 'invalid_state' : 'invalid_request';
    const lines = named ?? (part ? [{ sku: rest[0].sku, quantity }] : rest);
    const excess = lines.find(({ sku, quantity }) => quantity > count(rest, [sku]));
    if (excess) return count(order.lines, [excess.sku]) > 0 ? 'invalid_state' : 'invalid_request';
    const price = order.payments.some((each) => each.applied) ? priceOf(order, lines) : 0;
    if (amount > price) return 'invalid_request';

    order.refundIds.push(refundId);
    order.fees += price - (amount ?? price);
    for (const line of order.lines) {
      line.refundedQuantity += count(lines, [line.sku]);
      if (order.status === 'PAID' && !restock) line.writtenOff += count(lines, [line.sku]);
    }
    this.announce('order.refunded', order, { status: same(lines, rest) ? 'REFUNDED' : order.status });
  }

  hasOrders(sku) {
    return this.total(() => 1, [sku]) > 0;
  }

  actedOn(sku) {
    return this.hasOrders(sku);
  }

  define({ definition: { terms, items, pools = [] } }) {
    const moved = (field) => terms[field] !== this.terms[field];
    if (this.items?.some(({ sku }) => this.actedOn(sku)) && (moved('currency') || moved('startsAt')))
      return 'edit_refused';
    for (const { sku, price, pools } of this.items ?? []) {
      const next = items.find((item) => item.sku === sku);
      const changed = next && (next.price !== price || String(next.pools) !== String(pools));
      if (next ? this.actedOn(sku) && changed : this.hasOrders(sku)) return 'edit_refused';
      const [was, is] = [this.slot(sku), this.slot(sku, { terms, items })];
      if (this.actedOn(sku) && was.id === is.id && was.startsAt !== is.startsAt) return 'edit_refused';
      if (next?.stock < this.taken([sku])) return 'stock_below_held';
    }
    if (this.items && pools.some(({ id, stock }) => stock < this.taken(this.skusIn(id)))) return 'stock_below_held';
    Object.assign(this, { terms, items, pools });
  }

  switch({ paused }) {
    this.paused = paused;
  }

  end() {
    if (this.now >= this.terms.endsAt) return;
    this.terms = { ...this.terms, endsAt: this.now };
  }
}
