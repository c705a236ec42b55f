import type { Command } from 'commander';
import type { KeyScope } from '../features/keys/schemas.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { report, table } from './terminal.ts';

export function addKeyCommands(program: Command): void {
  const keys = program.command('keys').description('manage named API keys');

  operatorCommand(keys, 'create <name>', 'create a key, and print it this once')
    .requiredOption('--scope <scope>', 'metrics, read, orders or admin')
    .action(async (name: string, options: ServerOptions & { scope: KeyScope }) => {
      const created = await connect(options).createKey({ name, scope: options.scope });
      // Only the key goes to standard output, so that it can be piped into a secret store.
      report(options, created, [created.key]);
      if (!options.json) console.error(`Created ${name} with scope ${created.scope}. The key is not shown again.`);
    });

  operatorCommand(keys, 'list', 'list the keys, without their secrets').action(async (options: ServerOptions) => {
    const list = { keys: await connect(options).keys() };
    const rows = list.keys.map(({ name, scope, createdAt, createdBy }) => [name, scope, createdAt, createdBy]);
    report(options, list, rows.length > 0 ? table([['NAME', 'SCOPE', 'CREATED', 'BY'], ...rows]) : ['No named keys.']);
  });

  operatorCommand(keys, 'revoke <name>', 'revoke a key').action(async (name: string, options: ServerOptions) => {
    await connect(options).revokeKey(name);
    report(options, { name, revoked: true }, [`Revoked ${name}.`]);
  });
}
