import { firstSchema } from './001-first-schema.ts';
import { cursors } from './002-cursors.ts';
import { blocks } from './003-blocks.ts';
import { quarantine } from './004-quarantine.ts';
import { rooms } from './005-rooms.ts';
import { baskets } from './006-baskets.ts';
import { activity } from './007-activity.ts';
import { oldSales } from './008-old-sales.ts';
import { codes } from './009-codes.ts';
import { money } from './010-money.ts';
import { entrants } from './011-entrants.ts';
import { archive } from './012-archive.ts';
import { erasures } from './013-erasures.ts';
import type { Migration } from './steps.ts';

/** A migration's place in this list is its number, and the schema's version once it has run. Add only at the end. */
// biome-ignore format: one line for each migration
export const MIGRATIONS: readonly Migration[] = [
  firstSchema,
  cursors,
  blocks,
  quarantine,
  rooms,
  baskets,
  activity,
  oldSales,
  codes,
  money,
  entrants,
  archive,
  erasures,
];
