#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../platform/version.ts';
import { addActivityCommand } from './activity.ts';
import { addAuditCommand } from './audit.ts';
import { addBackupCommand } from './backup.ts';
import { addBlockCommands } from './blocks.ts';
import { addBuyerCommands } from './buyers.ts';
import { addCodeCommands } from './codes.ts';
import { addDrawCommands } from './draw.ts';
import { explainFailure } from './failure.ts';
import { addKeyCommands } from './keys.ts';
import { addLineCommands } from './line.ts';
import { addMigrateCommand } from './migrate.ts';
import { addMoneyCommand } from './money.ts';
import { addOrderCommands } from './orders.ts';
import { addQuarantineCommands } from './quarantine.ts';
import { addRehearseCommand } from './rehearse.ts';
import { addSaleCommands } from './sale.ts';
import { addSettingsCommands } from './settings.ts';
import { addWebhookCommands } from './webhooks.ts';

const program: Command = new Command('spillway')
  .description('A self-hosted flash-sale engine')
  .version(VERSION)
  .showHelpAfterError();

// Only serve, demo and migrate load the engine, so that the operators' commands start quickly.
program
  .command('serve')
  .description('run the engine, as set by the SPILLWAY_* variables')
  .addHelpText(
    'after',
    '\nSet SPILLWAY_JWT_SECRET or SPILLWAY_JWKS_URL. The other settings have defaults: see docs/configuration.md.',
  )
  .action(async () => (await import('./serve.ts')).serve(process.env));

program
  .command('demo')
  .description('run a sample sale with a pretend login and checkout')
  .addHelpText('after', '\nKeeps its data in ./spillway-demo-data, and reads only SPILLWAY_HOST and SPILLWAY_PORT.')
  .action(async () => (await import('../tools/demo/demo.ts')).demo(process.env));

addMigrateCommand(program);
addBackupCommand(program);

for (const add of [addSaleCommands, addOrderCommands, addDrawCommands, addAuditCommand, addKeyCommands]) add(program);
for (const add of [addBlockCommands, addSettingsCommands, addWebhookCommands, addActivityCommand]) add(program);
addBuyerCommands(program);
addCodeCommands(program);
addMoneyCommand(program);
addLineCommands(program);
addQuarantineCommands(program);
addRehearseCommand(program);

// A reader that has seen enough, such as `head`, is no failure, and must not stop an `apply` halfway.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(`Cannot write to standard output: ${error.message}.`);
});

function fail(message: string): never {
  return program.showHelpAfterError(false).error(message, { exitCode: Number(process.exitCode) || 1 });
}

try {
  await program.parseAsync();
} catch (error) {
  const message = explainFailure(error);
  if (message === undefined) throw error;
  fail(message);
}
