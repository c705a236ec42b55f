// The waitlist, said plainly: a list of wishes, and the SKUs that the line has yet to look at. Nothing is counted.
// It does not say how much of a pool is off sale until then, so games with pools serve the line after each command.
import { holdersOf, Reference } from './reference.ts';

export class LineReference extends Reference {
  /** The waiting wishes, first in line first. */
  line = [];
  /** Each buyer's latest wish, whatever became of it. */
  placeRequests = new Map();
  offered = new Set();
  removed = new Set();

  run(command, now) {
    const before = new Map(this.items?.map(({ sku }) => [sku, this.taken([sku])]));
    const definition = () => JSON.stringify([this.terms, this.items, this.pools]);
    const [unedited, announced] = [definition(), this.events.length];
    const answer = super.run(command, now);
    const edited = command.type === 'define' && definition() !== unedited;
    const failed = this.events[announced]?.[0] === 'request.failed' ? command.request.lines : [];
    for (const { sku } of this.items) {
      if (!edited && !failed.some((line) => line.sku === sku) && this.taken([sku]) >= before.get(sku)) continue;
      // A unit that returns to a pool may serve any of the pool's items.
      for (const each of this.stocksOf(sku).flatMap(({ skus }) => skus)) this.offer(each);
    }
    this.dropEmptyOffers();
    return answer;
  }

  dropEmptyOffers() {
    for (const sku of this.offered) if (!this.item(sku) || this.claim(sku) === 0) this.offered.delete(sku);
  }

  lineEnded(sku?) {
    return this.ended(sku) || this.now >= this.terms.lineClosesAt;
  }

  offer(sku) {
    if (!this.lineEnded(sku)) this.offered.add(sku);
    else this.offered.delete(sku);
  }

  /** Until the line has looked at an item, as much of it as the line could take is off sale. */
  claim(sku) {
    const wanted = this.line.reduce(
      (sum, placeRequest) => sum + (placeRequest.skus.includes(sku) ? placeRequest.quantity : 0),
      0,
    );
    return this.offered.has(sku) ? Math.min(wanted, this.available(sku)) : 0;
  }

  onSale(sku) {
    return this.available(sku) - this.claim(sku);
  }

  atLimit(placeRequest, sku) {
    return this.tooManyLapses(placeRequest) || this.overLimit(placeRequest, [{ sku, quantity: placeRequest.quantity }]);
  }

  join({ placeRequest, soldOutAtGate }) {
    const { buyerId, skus, quantity } = placeRequest;
    if (holdersOf(placeRequest).some((holder) => this.removed.has(holder))) return 'removed';
    const last = this.placeRequests.get(buyerId);
    const waiting = this.line.includes(last) && last.skus.some((sku) => this.now < this.slot(sku).endsAt);
    const again = last?.quantity === quantity && String(last.skus) === String(skus);
    const order = this.results.get(last?.id);
    const justGiven = this.terms.requirePayment === false && order?.status === 'PAID' && this.now < order.payBy;
    if (again && (waiting || order?.status === 'UNPAID' || justGiven)) return;
    if (waiting) return 'already_in_line';
    if (this.closed()) return this.closed();
    if (this.lineEnded()) return 'no_line';
    const samePerson = (other) => holdersOf(other).some((holder) => holdersOf(placeRequest).includes(holder));
    if (this.line.some((other) => other !== last && samePerson(other))) return 'limit_reached';
    if (!skus.every((sku) => this.item(sku))) return 'unknown_item';
    for (const sku of skus) if (this.closed(sku)) return this.closed(sku);
    if (skus.some((sku) => this.item(sku).requires)) return 'requires_item';
    if (skus.some((sku) => this.atLimit(placeRequest, sku))) return 'limit_reached';
    const notWrittenOff = ({ stock, skus }) => stock - this.figures(skus).writtenOff;
    const ever = skus.map((sku) => Math.min(...this.stocksOf(sku).map(notWrittenOff)));
    if (ever.some((units) => units > 0) && ever.every((units) => units < quantity)) return 'limit_reached';
    const inStock = skus.filter((sku) => this.onSale(sku) >= quantity);
    if (inStock.length > 0 && !soldOutAtGate) return 'in_stock';
    this.line = [...this.line.filter((other) => other !== last), placeRequest];
    this.placeRequests.set(buyerId, placeRequest);
    for (const sku of inStock) this.offer(sku);
  }

  leave({ buyerId }) {
    if (!this.placeRequests.has(buyerId)) return 'not_in_line';
    this.line = this.line.filter((placeRequest) => placeRequest.buyerId !== buyerId);
  }

  remove({ buyerIds }) {
    const named = this.line.filter(({ buyerId }) => buyerIds.includes(buyerId));
    for (const holder of named.flatMap(holdersOf)) this.removed.add(holder);
    this.line = this.line.filter((placeRequest) => !named.includes(placeRequest));
  }

  actedOn(sku) {
    return super.actedOn(sku) || this.line.some((placeRequest) => placeRequest.skus.includes(sku));
  }

  define(command) {
    if (this.line.length > 0 && this.lineEnded()) return 'busy';
    const listed = (sku) => command.definition.items.some((item) => item.sku === sku);
    if (!this.line.every((placeRequest) => placeRequest.skus.every(listed))) return 'edit_refused';
    const postponed = (sku) => this.slot(sku, command.definition).startsAt > this.now;
    if (this.line.some((placeRequest) => placeRequest.skus.some(postponed))) return 'edit_refused';
    return super.define(command);
  }

  /** Closes the places whose items have all ended. */
  close() {
    const before = this.line.length;
    this.line = this.line.filter(({ skus }) => !skus.every((sku) => this.lineEnded(sku)));
    this.dropEmptyOffers();
    if (this.line.length === before) return [];
    return [this.ended() ? 'closed' : this.lineEnded() ? 'closed with its line' : 'closed with its slot'];
  }

  /** Serves all who can be served, and says how each was. */
  serve() {
    const words = this.close();
    if (this.paused) return words;
    for (const placeRequest of this.line) {
      const { id, buyerId, persons, skus, quantity } = placeRequest;
      const sku = skus.find(
        (each) => !this.ended(each) && !this.atLimit(placeRequest, each) && quantity <= this.claim(each),
      );
      if (sku === undefined) continue;
      words.push(sku === skus[0] ? 'first choice' : 'second choice');
      if (this.line.find((other) => other.skus.includes(sku)) !== placeRequest) words.push('past another');
      this.line = this.line.filter((other) => other !== placeRequest);
      this.create({ id, buyerId, persons, lines: [{ sku, quantity }] });
    }
    this.offered.clear();
    return words;
  }
}
