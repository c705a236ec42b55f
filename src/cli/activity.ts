import type { Command } from 'commander';
import { describeChange } from '../api/changes.ts';
import { actorMeant } from '../features/activity/actors.ts';
import type { Activity, LoggedChange } from '../features/activity/schemas.ts';
import { pasted } from './arguments.ts';
import { connect } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { counted } from './terminal.ts';

export function addActivityCommand(program: Command): void {
  listCommand(program, 'activity', 'show who changed what, newest first')
    .option('--sale <id>', 'only changes to this sale and its orders', pasted)
    .option('--actor <actor>', 'only changes by admin (the master key), scheduler or key:NAME', pasted)
    .action((options: ListOptions & { sale?: string; actor?: string }) => {
      const entries = connect(options).activity({ saleId: options.sale, actor: actorMeant(options.actor) });
      return reportList(options, 'activity', entries, (rows) => rows.flatMap(entryLines));
    });
}

function entryLines({ at, actor, action, saleId, target, confirmed, changes, omitted }: Activity): string[] {
  return [
    [at, actor, action, saleId, target, !confirmed && '(outcome unknown)'].filter(Boolean).join('  '),
    ...changes.map(changeLine),
    ...(omitted > 0 ? [`  and ${counted(omitted, 'more change')}`] : []),
  ];
}

function changeLine({ count, ...change }: LoggedChange): string {
  if (count === undefined) return describeChange(change);
  if ((change.from ?? change.to) === undefined) return `  + ${change.field}: a list of ${count}`;
  return `${describeChange(change)} (${count} in all)`;
}
