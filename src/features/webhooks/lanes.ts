// A webhook has two lanes, each with its own cursors, part of the outbox and connections. The events of places can come
// by the million, so they have a lane to themselves, where no other event waits behind them.
import type { WebhookRow } from './tables.ts';

export const MAIN_LANE = 0;
export const PLACES_LANE = 1;
export type Lane = typeof MAIN_LANE | typeof PLACES_LANE;

export function subscriptionName(webhookId: string, lane: Lane = MAIN_LANE): string {
  return lane === MAIN_LANE ? `webhook:${webhookId}` : `webhook:${webhookId}:places`;
}

type Naming = Pick<WebhookRow, 'event_types'>;

export function typesIn({ event_types }: Naming, lane: Lane): string[] {
  return (JSON.parse(event_types) as string[]).filter((type) => type.startsWith('place.') === (lane === PLACES_LANE));
}

export const wantsPlaces = (webhook: Naming): boolean => typesIn(webhook, PLACES_LANE).length > 0;

export function subscriptionsOf(webhook: Naming & { id: string }): string[] {
  const lanes: Lane[] = wantsPlaces(webhook) ? [MAIN_LANE, PLACES_LANE] : [MAIN_LANE];
  return lanes.map((lane) => subscriptionName(webhook.id, lane));
}
