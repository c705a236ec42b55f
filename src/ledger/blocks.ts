import type { BlockRow, Scope } from './tables.ts';

export type BlockKind = 'buyer' | 'range';

/** The kind of a lifted block whose buyer was erased. It no longer says whom to unblock. */
export const ERASED_BLOCK = 'erased';

export function blockId(kind: BlockKind, value: string): string {
  return `${kind}:${value}`;
}

export function blockedValue({ id, kind }: Pick<BlockRow, 'id' | 'kind'>): string {
  return id.slice(kind.length + 1);
}

/** Those of these buyers who are blocked. */
export async function loadBlocked({ db, dialect }: Scope, buyerIds: readonly string[]): Promise<Set<string>> {
  if (buyerIds.length === 0) return new Set();
  const ids = buyerIds.map((buyerId) => blockId('buyer', buyerId));
  const query = db.selectFrom('spillway_blocks').select(['id', 'kind', 'lifted_at']).where(dialect.isIn('id', ids));
  return new Set((await query.execute()).filter((row) => row.lifted_at === null).map(blockedValue));
}
