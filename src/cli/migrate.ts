import { type Command, Option } from 'commander';
import { DDL } from '../platform/sql/dialects/ddl.ts';
import type { MigrateOptions } from './migrate-run.ts';

export function addMigrateCommand(program: Command): void {
  program
    .command('migrate')
    .description("bring the database's schema up to date, or print the SQL that would")
    .option('--print', 'print the pending SQL, and run none of it')
    .addOption(
      new Option('--dialect <name>', 'with --print: the whole schema, without connecting').choices(Object.keys(DDL)),
    )
    .addHelpText('after', '\nReads only SPILLWAY_DATABASE_URL, or SPILLWAY_DATA_DIR for SQLite.')
    .action(async (options: MigrateOptions) => {
      const { run } = await import('./migrate-run.ts');
      process.stdout.write(await run(options, process.env));
    });
}
