import type { Command } from 'commander';
import type { WebhookInput } from '../features/webhooks/schemas.ts';
import { pasted, wholeNumber, wordList } from './arguments.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { counted, fieldTable, report, table } from './terminal.ts';

export function addWebhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('manage webhooks and their deliveries');
  addEndpointCommands(webhooks);
  addDeliveryCommands(webhooks);
}

function addEndpointCommands(webhooks: Command): void {
  operatorCommand(webhooks, 'list', 'list the webhooks').action(async (options: ServerOptions) => {
    const list = { webhooks: await connect(options).webhooks() };
    const rows = list.webhooks.map(({ id, health, url }) => [id, health, url]);
    report(options, list, rows.length > 0 ? table([['ID', 'HEALTH', 'URL'], ...rows]) : ['No webhooks.']);
  });

  operatorCommand(webhooks, 'show <id>', 'show a webhook and its backlog').action(
    async (id: string, options: ServerOptions) => {
      const found = await connect(options).webhook(id);
      report(options, found, fieldTable(found));
    },
  );

  operatorCommand(webhooks, 'set <id>', 'create a webhook, or change and enable one, and print its secret')
    .argument('<endpoint>', 'the URL that gets the events', pasted)
    .option('--events <types>', 'with commas between them (default: as before, or the usual ones)', wordList)
    .action(async (id: string, url: string, options: ServerOptions & Pick<WebhookInput, 'events'>) => {
      const admin = connect(options);
      const old = (await admin.webhooks()).find((each) => each.id === id);
      const saved = await admin.putWebhook(id, { url, events: options.events ?? old?.events });
      // Only the secret goes to standard output, so that it can be piped into a secret store.
      report(options, saved, [saved.secret]);
      if (!options.json) console.error(`${old ? 'Updated' : 'Created'} ${id}. It gets ${saved.events.join(', ')}.`);
    });

  operatorCommand(webhooks, 'rotate <id>', "replace a webhook's secret, and print the new one")
    .option('--overlap-seconds <seconds>', 'how long the old secret signs too (default: a day)', wholeNumber)
    .action(async (id: string, options: ServerOptions & { overlapSeconds?: number }) => {
      const rotated = await connect(options).rotateWebhookSecret(id, { overlapSeconds: options.overlapSeconds });
      report(options, rotated, [rotated.secret]);
      if (!options.json) console.error(`The old secret signs until ${rotated.oldSecretUntil ?? 'now'}.`);
    });

  operatorCommand(webhooks, 'delete <id>', 'delete a webhook and its backlog').action(
    async (id: string, options: ServerOptions) => {
      await connect(options).deleteWebhook(id);
      report(options, { id, deleted: true }, [`Deleted ${id}.`]);
    },
  );
}

function addDeliveryCommands(webhooks: Command): void {
  listCommand(webhooks, 'failures <id>', 'list the deliveries that are failing or were given up').action(
    (id: string, options: ListOptions) =>
      reportList(options, 'failures', connect(options).webhookFailures(id), (rows) =>
        table([
          ['EVENT', 'TYPE', 'STATE', 'ATTEMPTS', 'LAST FAILED', 'ERROR'],
          ...rows.map((row) => [row.eventId, row.type, row.state, row.attempts, row.lastFailedAt, row.error]),
        ]),
      ),
  );

  operatorCommand(webhooks, 'retry <id>', 'send the failed deliveries again')
    .option('--event <id>', 'only this one', pasted)
    .action(async (id: string, options: ServerOptions & { event?: string }) => {
      const replayed = await connect(options).replayFailures(id, { eventId: options.event });
      report(options, { replayed }, [`Sending ${counted(replayed, 'event')} again.`]);
    });

  operatorCommand(webhooks, 'replay <id> <sale>', "send a sale's events again")
    .option('--cursor <cursor>', 'where to start (default: at the first event)', pasted)
    .action(async (id: string, saleId: string, options: ServerOptions & { cursor?: string }) => {
      const from = { saleId, cursor: options.cursor };
      await connect(options).replayEvents(id, from);
      report(options, from, [`Sending the events of ${saleId} to ${id} again.`]);
    });
}
