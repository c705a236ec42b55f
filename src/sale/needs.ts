import type { Command } from './commands.ts';

/** What `decide` will look up. The buyer and the items of each result and place that is found are needed as well. */
export interface Needs {
  ids: Set<string>;
  buyerIds: Set<string>;
  skus: Set<string>;
  /** The buyers whose places are needed. */
  placesOf: Set<string>;
  allItems: boolean;
  stretch: boolean;
}

export function needsOf(commands: readonly Command[]): Needs {
  const needs: Needs = {
    ids: new Set(),
    buyerIds: new Set(),
    skus: new Set(),
    placesOf: new Set(),
    allItems: false,
    stretch: false,
  };
  for (const command of commands) {
    if ('request' in command) {
      needs.ids.add(command.request.id);
      needs.buyerIds.add(command.request.buyerId);
      needs.skus.add(command.request.sku);
    } else if (command.type === 'join') {
      needs.placesOf.add(command.placeRequest.buyerId);
      needs.buyerIds.add(command.placeRequest.buyerId);
      for (const sku of command.placeRequest.skus) needs.skus.add(sku);
    } else if (command.type === 'leave') needs.placesOf.add(command.buyerId);
    else if (command.type === 'abandonById') needs.ids.add(command.requestId);
    else if ('orderId' in command) needs.ids.add(command.orderId);
    needs.stretch ||= command.type === 'serve';
    needs.allItems ||= needs.stretch || command.type === 'define' || command.type === 'finishDraw';
  }
  return needs;
}
