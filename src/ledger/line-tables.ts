import type { TableDefinition } from '../platform/sql/table-definition.ts';

/** One row for each sale and buyer, which is what allows a buyer one place. Joining again overwrites it. */
export interface PlaceRow {
  id: string;
  sale_id: string;
  place_id: string;
  /** JSON. */
  skus: string;
  /** A bit for each SKU's hash, so that SQL can skip most places that do not want an item. */
  mask: number;
  quantity: number;
  status: string;
  channel: string;
  trace: string;
  joined_at: number;
  turn: number | null;
  drawn: number | null;
  won: string | null;
}

/** A stretch of a draw's public proof, as it is served. */
export interface ProofRow {
  sale_id: string;
  part: number;
  body: string;
}

export interface LineTables {
  spillway_places: PlaceRow;
  spillway_proofs: ProofRow;
}

export const LINE_TABLES: readonly TableDefinition[] = [
  {
    name: 'spillway_places',
    columns: {
      id: 'key',
      sale_id: 'key',
      place_id: 'key',
      skus: 'text',
      mask: 'integer',
      quantity: 'integer',
      status: 'key',
      channel: 'key',
      trace: 'key',
      joined_at: 'integer',
      turn: 'integer?',
      drawn: 'integer?',
      won: 'key?',
    },
    primaryKey: ['id'],
    indexes: { by_turn: ['sale_id', 'turn'] },
  },
  {
    name: 'spillway_proofs',
    columns: { sale_id: 'key', part: 'integer', body: 'text' },
    primaryKey: ['sale_id', 'part'],
  },
];
