// What the API promises, said again as plainly as possible and with none of the engine's code. It keeps no counts:
// every figure is added up from the orders when asked for. A command answers with a refusal's code, or with `ok`.

const sum = (list, of) => list.reduce((total, each) => total + of(each), 0);
const unpaid = (order) => (order.status === 'UNPAID' ? order.quantity : 0);
const paid = (order) => (order.status === 'PAID' ? order.quantity - order.refundedQuantity : 0);
const held = (order) => unpaid(order) + paid(order);

export class Reference {
  terms;
  items;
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

  orders(buyerId?, sku?) {
    return [...this.results.values()].filter(
      (each) =>
        each.status !== 'FAILED' && each.buyerId === (buyerId ?? each.buyerId) && each.sku === (sku ?? each.sku),
    );
  }

  item(sku) {
    return this.items.find((item) => item.sku === sku);
  }

  stock(sku) {
    const orders = this.orders(undefined, sku);
    const taken = {
      unpaid: sum(orders, unpaid),
      paid: sum(orders, paid),
      writtenOff: sum(orders, (o) => o.writtenOff),
    };
    return { ...taken, available: this.item(sku).stock - taken.unpaid - taken.paid - taken.writtenOff };
  }

  units(buyerId, sku?) {
    return sum(this.orders(buyerId, sku), held);
  }

  lapses(buyerId) {
    return this.orders(buyerId).filter((order) => order.lapsed).length;
  }

  /** Why a buyer cannot have these units, going by limits and stock alone. */
  shortage({ buyerId, sku, quantity }, units = this.onSale(sku)) {
    if (this.units(buyerId) + quantity > this.terms.limitPerBuyer) return 'limit_reached';
    if (this.units(buyerId, sku) + quantity > (this.item(sku).limitPerBuyer ?? Infinity)) return 'limit_reached';
    if (quantity > units) return 'sold_out';
  }

  onSale(sku) {
    return this.stock(sku).available;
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
    const { id, buyerId, sku, quantity } = request;
    const known = this.results.get(id);
    if (known) return known.sku === sku && known.quantity === quantity ? 'ok' : 'token_reused';
    const code =
      veto ??
      (this.item(sku) ? undefined : 'unknown_item') ??
      (admitted ? undefined : this.closed(sku)) ??
      (this.lapses(buyerId) >= this.terms.lapsesPerBuyer ? 'limit_reached' : this.shortage(request));
    if (code && !admitted) return code;
    if (code) {
      this.results.set(id, { ...request, status: 'FAILED', code });
      this.events.push(['request.failed', id]);
      return;
    }
    this.create(request);
  }

  create(request) {
    const { id, sku } = request;
    const order = { ...request, version: 0, refundedQuantity: 0, writtenOff: 0, payments: [], refundIds: [] };
    this.results.set(id, order);
    const free = this.terms.requirePayment === false;
    this.announce('order.created', order, {
      status: free ? 'PAID' : 'UNPAID',
      unitPrice: this.item(sku).price,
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
    const amount = stated ?? earlier?.amount ?? order.unitPrice * order.quantity;
    let code: string | undefined;
    if (this.terms.requirePayment === false || order.payments.some((each) => each.applied)) code = 'already_paid';
    else if (amount !== order.unitPrice * order.quantity) code = 'amount_mismatch';
    if (code && earlier?.amount === amount) return code;

    const payment = { paymentId, amount, applied: !code };
    if (earlier) Object.assign(earlier, payment);
    else order.payments.push(payment);
    if (code) this.announce('order.payment_rejected', order);
    else if (
      order.status === 'UNPAID' ||
      (order.lapsed && !order.voided && !this.ended(order.sku) && !this.shortage(order))
    )
      this.announce('order.paid', order, { status: 'PAID', lapsed: false });
    else this.announce('order.refund_due', order, { status: 'REFUND_DUE' });
    return code;
  }

  reinstate(order) {
    if (order.status === 'PAID') return;
    if (order.status !== 'REFUND_DUE') return 'invalid_state';
    const code = this.shortage({ ...order, quantity: order.quantity - order.refundedQuantity });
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

  refund(order, { refundId, restock, quantity = order.quantity - order.refundedQuantity }) {
    if (order.refundIds.includes(refundId)) return;
    if (order.status !== 'PAID' && order.status !== 'REFUND_DUE') return 'invalid_state';
    const refundedQuantity = order.refundedQuantity + quantity;
    if (refundedQuantity > order.quantity) return 'invalid_state';
    order.refundIds.push(refundId);
    if (order.status === 'PAID' && !restock) order.writtenOff += quantity;
    const status = refundedQuantity === order.quantity ? 'REFUNDED' : order.status;
    this.announce('order.refunded', order, { refundedQuantity, status });
  }

  actedOn(sku) {
    return this.orders(undefined, sku).length > 0;
  }

  define({ definition: { terms, items } }) {
    const moved = (field) => terms[field] !== this.terms[field];
    if (this.items?.some(({ sku }) => this.actedOn(sku)) && (moved('currency') || moved('startsAt')))
      return 'edit_refused';
    for (const { sku, price, stock } of this.items ?? []) {
      const next = items.find((item) => item.sku === sku);
      if (next ? this.actedOn(sku) && next.price !== price : this.orders(undefined, sku).length > 0)
        return 'edit_refused';
      const [was, is] = [this.slot(sku), this.slot(sku, { terms, items })];
      if (this.actedOn(sku) && was.id === is.id && was.startsAt !== is.startsAt) return 'edit_refused';
      if (next && next.stock < stock - this.stock(sku).available) return 'stock_below_held';
    }
    Object.assign(this, { terms, items });
  }

  switch({ paused }) {
    this.paused = paused;
  }

  end() {
    if (this.now >= this.terms.endsAt) return;
    this.terms = { ...this.terms, endsAt: this.now };
  }
}
