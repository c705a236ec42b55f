import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OneOf, OpaqueId, PageQuery, Time } from '../../api/common.ts';

/** For each of the two lists. */
export const MAX_BLOCKS = 100_000;

const Kind = OneOf(['buyer', 'range']);

export const BlockedBuyers = Type.Array(OpaqueId, { maxItems: MAX_BLOCKS });
export const BlockedRanges = Type.Array(Type.String({ format: 'ip-range' }), { maxItems: MAX_BLOCKS });

export const BlockInput = Exact(
  { buyers: Type.Optional(BlockedBuyers), ranges: Type.Optional(BlockedRanges) },
  'Blocks',
);
export type BlockInput = Static<typeof BlockInput>;

export const BlockQuery = Exact({
  kind: Type.Optional(Kind),
  value: Type.Optional(OpaqueId),
  limit: PageQuery.limit,
  cursor: Type.Optional(
    Type.String({ pattern: String.raw`^\d{1,15}\.\d{1,9}$`, description: 'the `next` of the page before' }),
  ),
});
export type BlockQuery = Static<typeof BlockQuery>;

export const Block = Named('Block', { kind: Kind, value: Type.String(), at: Time, actor: Type.String() });
export type Block = Static<typeof Block>;

export const BlockPage = Named('BlockPage', { blocks: Type.Array(Block), next: Next });
export type BlockPage = Static<typeof BlockPage>;

/** What the settings' log keeps of a change to one list. */
export const BlockSummary = Named('BlockSummary', {
  kind: Kind,
  action: OneOf(['added', 'removed']),
  count: Type.Integer(),
  values: Type.Array(Type.String(), { description: 'The first of them.' }),
});
export type BlockSummary = Static<typeof BlockSummary>;
