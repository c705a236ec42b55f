import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OneOf, OpaqueId, OrNull, PageQuery } from '../../api/common.ts';
import { LIMITS } from '../../sale/limits.ts';
import { PLACE_STATUSES, Place } from '../line/schemas.ts';

export const LISTED_NETWORKS = 100;

const Count = Type.Integer();
const Network = Type.String({
  pattern: '^[0-9a-f]{16}$',
  description: "a place's `network`: 16 lower-case hex digits",
});

/** A place as the shop sees it. */
export const Entrant = Named('Entrant', {
  ...Type.Omit(Place, ['receipt']).properties,
  buyerId: OpaqueId,
  channel: OrNull(Type.String()),
  network: OrNull(Network),
  rank: OrNull(Type.Integer({ description: 'In the draw, from 1.' })),
  reason: Type.Optional(Type.String({ description: 'Why it was REMOVED. The buyer never sees this.' })),
});
export type Entrant = Static<typeof Entrant>;

const EntrantFilter = Type.Object({
  status: Type.Optional(OneOf(PLACE_STATUSES)),
  buyerId: Type.Optional(OpaqueId),
  sku: Type.Optional(OpaqueId),
  network: Type.Optional(Network),
});
export type EntrantFilter = Static<typeof EntrantFilter>;

export const EntrantQuery = Type.Object({
  ...EntrantFilter.properties,
  limit: PageQuery.limit,
  cursor: Type.Optional(Type.String({ maxLength: 2 * LIMITS.idBytes })),
});

export const EntrantExportQuery = Type.Object({ ...EntrantFilter.properties, verbatim: Type.Optional(Type.Boolean()) });

export const EntrantPage = Named('EntrantPage', { places: Type.Array(Entrant), next: Next });
export type EntrantPage = Static<typeof EntrantPage>;

export const LineSummary = Named('LineSummary', {
  byStatus: Type.Unsafe<Record<Place['status'], number>>(
    Named('PlaceCounts', Object.fromEntries(PLACE_STATUSES.map((status) => [status, Count]))),
  ),
  items: Type.Array(Type.Object({ sku: OpaqueId, places: Count, firstChoice: Count, units: Count }), {
    description: 'The places in line that name each item, those that name it first, and the units that they ask for.',
  }),
  networks: Type.Array(Type.Object({ network: Network, places: Count }), {
    description: `Of the networks with several places in line, the ${LISTED_NETWORKS} that have the most.`,
  }),
});
export type LineSummary = Static<typeof LineSummary>;

export const RemovalInput = Exact({
  buyerIds: Type.Array(OpaqueId, { minItems: 1, maxItems: LIMITS.placesPerRemoval }),
  reason: Type.String({ format: 'prose', minLength: 1, maxLength: LIMITS.removalReasonLength }),
});
export type RemovalInput = Static<typeof RemovalInput>;

export const RemovalReport = Named('RemovalReport', {
  removed: Count,
  alreadyRemoved: Count,
  unmatched: Type.Array(OpaqueId, { description: 'The buyers who never had a place in this line.' }),
  notWaiting: Type.Array(OpaqueId, { description: 'The buyers whose place was served, left or closed. It stays so.' }),
});
export type RemovalReport = Static<typeof RemovalReport>;
