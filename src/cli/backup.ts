import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { CommandError } from './command-error.ts';
import { print } from './terminal.ts';

export function addBackupCommand(program: Command): void {
  program
    .command('backup <file>')
    .description('copy a SQLite ledger to a new file, even while the engine runs')
    .addHelpText('after', '\nReads the ledger in SPILLWAY_DATA_DIR. For other databases, see docs/runbook.md.')
    .action(backUp);
}

async function backUp(file: string): Promise<void> {
  const { readDatabaseConfig } = await import('../app/config.ts');
  const { backUpSqlite, sqliteFile } = await import('../features/quarantine/backup.ts');
  const config = readDatabaseConfig(process.env);
  if (config.kind !== 'sqlite') {
    throw new CommandError(
      "This command is for SQLite, and SPILLWAY_DATABASE_URL is set. Use that database's own dump tool: see docs/runbook.md.",
    );
  }
  if (!existsSync(sqliteFile(config.dataDir))) {
    throw new CommandError(`${config.dataDir} has no ledger. Set SPILLWAY_DATA_DIR to the engine's data folder.`);
  }
  if (existsSync(file)) throw new CommandError(`${file} exists. A backup never overwrites, so choose a new name.`);
  try {
    backUpSqlite(config.dataDir, resolve(file));
  } catch (error) {
    throw new CommandError(`The backup could not be written to ${file} (${(error as Error).message}).`);
  }
  print([`Saved the ledger to ${file}. It holds secrets, so only you can read it.`]);
}
