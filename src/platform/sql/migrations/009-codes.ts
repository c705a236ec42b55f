// Access codes, and who has redeemed them.
import { createTable, type Migration } from './steps.ts';

export const codes: Migration = [
  createTable({
    name: 'spillway_codes',
    columns: {
      id: 'key',
      sale_id: 'key',
      sort_key: 'key',
      code: 'key',
      uses: 'integer',
      used: 'integer',
      created_at: 'integer',
      revoked_at: 'integer?',
    },
    primaryKey: ['id'],
    checks: { used: 'used >= 0 and used <= uses' },
    indexes: { sale: ['sale_id', 'sort_key'] },
  }),
  createTable({
    name: 'spillway_redemptions',
    columns: { id: 'key', sale_id: 'key', buyer_id: 'key', redeemed_at: 'integer' },
    primaryKey: ['id'],
    indexes: { sale: ['sale_id'], buyer: ['buyer_id'] },
  }),
];
