#!/usr/bin/env node
import { Command } from 'commander';
import { StartError } from '../support/errors.ts';
import { VERSION } from '../support/version.ts';
import { demo } from './demo.ts';
import { serve } from './serve.ts';

const program: Command = new Command('spillway')
  .description('A self-hosted flash-sale engine')
  .version(VERSION)
  .showHelpAfterError();

program
  .command('serve')
  .description('run the engine, as set by the SPILLWAY_* variables')
  .addHelpText(
    'after',
    '\nSet SPILLWAY_JWT_SECRET or SPILLWAY_JWKS_URL. The other settings have defaults: see docs/configuration.md.',
  )
  .action(() => serve(process.env));

program
  .command('demo')
  .description('run a sample sale with a pretend login and checkout')
  .addHelpText('after', '\nKeeps its data in ./spillway-demo-data, and reads only SPILLWAY_HOST and SPILLWAY_PORT.')
  .action(() => demo(process.env));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof StartError)) throw error;
  program.showHelpAfterError(false).error(error.message);
}
