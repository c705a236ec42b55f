// The block lists move out of the live settings, where every version had a copy of them, into rows.
import { convertRows, createTable, deriveRows, type Migration, type Step } from './steps.ts';

type SettingsRow = { version: number; changed_at: number; actor: string; body: string };

/** The zone of an IPv6 address could be any text, and is never compared. One that a key cannot hold is dropped. */
function withPlainZone(range: string): string {
  return range.replace(/%[^/]*/, (zone) => (/^%[\w.-]{1,64}$/.test(zone) ? zone : ''));
}

function moveList(setting: string, kind: string, firstOrdinal: number): Step {
  return deriveRows<SettingsRow>(
    'spillway_settings',
    {
      into: 'spillway_blocks',
      reads: ['changed_at', 'actor', 'body'],
      writes: ['id', 'kind', 'version', 'ordinal', 'changed_at', 'actor'],
      where: 'version = (select max(version) from spillway_settings)',
    },
    ({ body, ...stamp }) => {
      const list: string[] = JSON.parse(body)[setting] ?? [];
      const values = new Set(kind === 'range' ? list.map(withPlainZone) : list);
      return [...values].map((value, at) => ({ id: `${kind}:${value}`, kind, ordinal: firstOrdinal + at, ...stamp }));
    },
  );
}

export const blocks: Migration = [
  createTable({
    name: 'spillway_blocks',
    columns: {
      id: 'key',
      kind: 'key',
      version: 'integer',
      ordinal: 'integer',
      changed_at: 'integer',
      actor: 'key',
      lifted_at: 'integer?',
    },
    primaryKey: ['id'],
    indexes: { version: ['version', 'ordinal'], lifted: ['lifted_at'] },
  }),
  moveList('blockedBuyers', 'buyer', 0),
  moveList('blockedRanges', 'range', 100_000),
  // `patch` is the log of what operators did, and stays as it is.
  convertRows<SettingsRow>('spillway_settings', { reads: ['body'], writes: ['body'] }, ({ body }) => {
    const { blockedBuyers, blockedRanges, ...others } = JSON.parse(body);
    return (blockedBuyers ?? blockedRanges) ? { body: JSON.stringify(others) } : undefined;
  }),
];
