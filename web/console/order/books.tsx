import type { VNode } from 'preact';
import { spanOfDays, toWall } from '../../../src/api/wall-clock.ts';
import { Ask } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { useAdmin } from '../session.ts';
import { OWN_ZONE, ZONES } from '../time.ts';
import { offerFile } from '../ui/download.ts';
import { say } from '../words/books.ts';

const FIELDS: readonly Field[] = [
  { path: 'day', label: say.day, kind: 'day' },
  { path: 'lastDay', label: say.lastDay, kind: 'day', optional: true },
  { path: 'zone', label: say.zone, choices: Object.fromEntries(ZONES.map((zone) => [zone, zone])) },
];

interface Days {
  day: string;
  lastDay?: string;
  zone: string;
}

export function ExportBooks(): VNode {
  const admin = useAdmin();
  const download = async ({ day, lastDay = day, zone }: Days): Promise<void> => {
    if (lastDay < day) throw new FormError({ lastDay: say.beforeFirst });
    const rows = await admin.moneyCsv(spanOfDays(day, lastDay, zone));
    const file = await new Response(rows, { headers: { 'content-type': 'text/csv' } }).blob();
    offerFile(`money-${day}${lastDay === day ? '' : `-to-${lastDay}`}.csv`, file);
  };
  const start = { day: toWall(Date.now(), OWN_ZONE).slice(0, 10), zone: OWN_ZONE };
  return <Ask<Days> {...say.books} needs="read" fields={FIELDS} start={start} run={download} />;
}
