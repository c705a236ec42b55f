import type { Command } from 'commander';
import type { ApiKey, KeyScope } from '../features/keys/schemas.ts';
import { futureTime, wordList } from './arguments.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { report, table } from './terminal.ts';

const HEADINGS = ['NAME', 'SCOPE', 'CREATED', 'BY', 'EXPIRES', 'SALES'];

function keyRow({ name, scope, createdAt, createdBy, expired, expiresAt = 'never', sales }: ApiKey): string[] {
  return [name, scope, createdAt, createdBy, expired ? 'expired' : expiresAt, sales?.join(', ') ?? '(all)'];
}

export function addKeyCommands(program: Command): void {
  const keys = program.command('keys').description('manage named API keys');

  operatorCommand(keys, 'create <name>', 'create a key, and print it this once')
    .requiredOption('--scope <scope>', 'metrics, read, orders or admin')
    .option('--expires <time>', 'a time with an offset, or a length from now such as 12h or 30d', futureTime)
    .option('--sale <id>', 'limit the key to this sale; may be repeated', wordList)
    .action(async (name: string, options: ServerOptions & { scope: KeyScope; expires?: string; sale?: string[] }) => {
      const { scope, expires: expiresAt, sale: sales } = options;
      const created = await connect(options).createKey({ name, scope, expiresAt, sales });
      // Only the key goes to standard output, so that it can be piped into a secret store.
      report(options, created, [created.key]);
      if (!options.json) console.error(`Created ${name} with scope ${created.scope}. The key is not shown again.`);
    });

  operatorCommand(keys, 'list', 'list the keys, without their secrets').action(async (options: ServerOptions) => {
    const list = { keys: await connect(options).keys() };
    const rows = list.keys.map(keyRow);
    report(options, list, rows.length > 0 ? table([HEADINGS, ...rows]) : ['No named keys.']);
  });

  operatorCommand(keys, 'revoke <name>', 'revoke a key').action(async (name: string, options: ServerOptions) => {
    await connect(options).revokeKey(name);
    report(options, { name, revoked: true }, [`Revoked ${name}.`]);
  });
}
