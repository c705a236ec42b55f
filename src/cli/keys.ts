import type { Command } from 'commander';
import type { ApiKeyList, NewApiKey } from '../api/keys.ts';
import { path, Transport } from '../client/transport.ts';
import { connection, operatorCommand, type ServerOptions } from './connect.ts';
import { report, table } from './terminal.ts';

function http(options: ServerOptions): Transport {
  const { url, key } = connection(options);
  return new Transport({ url }, () => key);
}

export function addKeyCommands(program: Command): void {
  const keys = program.command('keys').description('manage named API keys');

  operatorCommand(keys, 'create <name>', 'create a key, and print it this once')
    .requiredOption('--scope <scope>', 'metrics, read, orders or admin')
    .action(async (name: string, options: ServerOptions & { scope: string }) => {
      const body = { name, scope: options.scope };
      const created = await http(options).json<NewApiKey>('POST', '/admin/keys', { body, once: true });
      // Only the key goes to standard output, so that it can be piped into a secret store.
      report(options, created, [created.key]);
      if (!options.json) console.error(`Created ${name} with scope ${created.scope}. The key is not shown again.`);
    });

  operatorCommand(keys, 'list', 'list the keys, without their secrets').action(async (options: ServerOptions) => {
    const list = await http(options).json<ApiKeyList>('GET', '/admin/keys');
    const rows = list.keys.map(({ name, scope, createdAt, createdBy }) => [name, scope, createdAt, createdBy]);
    report(options, list, rows.length > 0 ? table([['NAME', 'SCOPE', 'CREATED', 'BY'], ...rows]) : ['No named keys.']);
  });

  operatorCommand(keys, 'revoke <name>', 'revoke a key').action(async (name: string, options: ServerOptions) => {
    await http(options).json('DELETE', path`/admin/keys/${name}`, { once: true });
    report(options, { name, revoked: true }, [`Revoked ${name}.`]);
  });
}
