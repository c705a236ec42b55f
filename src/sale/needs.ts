import type { Command } from './commands.ts';
import { holdersOf } from './holders.ts';
import type { Stretch } from './line/place.ts';
import type { ResultRecord } from './model.ts';

/** What `decide` will look up. The holders and the items of each result and place that is found are needed as well. */
export interface Needs {
  ids: Set<string>;
  holders: Set<string>;
  skus: Set<string>;
  /** The buyers whose places are needed. */
  placesOf: Set<string>;
  /** The persons who want a place. */
  joining: Set<string>;
  allItems: boolean;
  stretch: boolean;
  toClose: boolean;
}

export function needsOf(commands: readonly Command[]): Needs {
  const needs: Needs = {
    ids: new Set(),
    holders: new Set(),
    skus: new Set(),
    placesOf: new Set(),
    joining: new Set(),
    allItems: false,
    stretch: false,
    toClose: false,
  };
  for (const command of commands) {
    if ('request' in command) {
      needs.ids.add(command.request.id);
      for (const holder of holdersOf(command.request)) needs.holders.add(holder);
      for (const { sku } of command.request.lines) needs.skus.add(sku);
      if (command.type === 'reenter') needs.placesOf.add(command.request.buyerId);
    } else if (command.type === 'join') {
      needs.placesOf.add(command.placeRequest.buyerId);
      for (const holder of holdersOf(command.placeRequest)) needs.holders.add(holder);
      for (const person of command.placeRequest.persons ?? []) needs.joining.add(person);
      for (const sku of command.placeRequest.skus) needs.skus.add(sku);
    } else if (command.type === 'leave') needs.placesOf.add(command.buyerId);
    else if (command.type === 'remove') for (const buyerId of command.buyerIds) needs.placesOf.add(buyerId);
    else if (command.type === 'abandonById') needs.ids.add(command.requestId);
    else if ('orderId' in command) needs.ids.add(command.orderId);
    needs.allItems ||= command.type === 'cancelItems';
    needs.allItems ||= command.type === 'archive';
    needs.stretch ||= command.type === 'serve';
    needs.toClose ||= command.type === 'closeLine';
    needs.allItems ||= needs.stretch || needs.toClose || command.type === 'define' || command.type === 'finishDraw';
  }
  return needs;
}

const WITHOUT_UNITS: readonly string[] = ['EXPIRED', 'CANCELLED', 'REFUND_DUE'];

/**
 * The buyers who could get a unit from this batch without passing the gateway, which turns blocked buyers away: those
 * in line, and those who paid late. Purchases and payments in time have none, and so need no look-up.
 */
export function unscreenedBuyers(
  commands: readonly Command[],
  results: ReadonlyMap<string, ResultRecord>,
  stretch: Stretch | undefined,
): string[] {
  const buyerIds = stretch?.places.map((place) => place.buyerId) ?? [];
  const lapsing = new Set<string>();
  for (const command of commands) {
    if (command.type === 'expire' || command.type === 'cancel') lapsing.add(command.orderId);
    const order = command.type === 'pay' || command.type === 'reinstate' ? results.get(command.orderId) : undefined;
    if (order === undefined) continue;
    if (WITHOUT_UNITS.includes(order.status) || lapsing.has(order.id)) buyerIds.push(order.buyerId);
  }
  return buyerIds;
}
