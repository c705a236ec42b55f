import { readFile, stat } from 'node:fs/promises';
import type { Command } from 'commander';
import type { LostOrder, OrderEntry } from '../features/quarantine/schemas.ts';
import { ADVICE, CAUSES } from '../features/quarantine/words.ts';
import { EXIT_ON_FINDING } from './audit.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { jsonLines } from './orders.ts';
import { counted, report } from './terminal.ts';
import { deliverWhole } from './whole-file.ts';

/** About half a million orders. */
const MAX_FILE_MIB = 256;

export function addQuarantineCommands(program: Command): void {
  const quarantine = program.command('quarantine').description('recover after the database has lost commits');

  operatorCommand(quarantine, 'show', 'tell whether the ledger is in quarantine, and why').action(show);

  operatorCommand(quarantine, 'orders', 'write the lost orders, one JSON object a line')
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action((options: ServerOptions & { output: string }) =>
      deliverWhole('list', jsonLines(connect(options).lostOrders()), options.output),
    );

  operatorCommand(quarantine, 'enter <file>', 'enter the orders in a file again, with their payments')
    .addHelpText('after', `The file has one order on each line. Exits with ${EXIT_ON_FINDING} if work is left for you.`)
    .action(enter);

  operatorCommand(quarantine, 'lift', 'accept the ledger as it is, and let sales go on').action(
    async (options: ServerOptions) => {
      const admin = connect(options);
      const { active } = await admin.quarantine();
      if (active) await admin.liftQuarantine();
      report(options, { lifted: active }, [active ? 'Lifted the quarantine.' : 'The ledger is not in quarantine.']);
    },
  );
}

async function show(options: ServerOptions): Promise<void> {
  const admin = connect(options);
  const state = await admin.quarantine();
  if (!state.active || options.json) return report(options, state, ['The ledger is not in quarantine.']);
  let [lost, differing] = [0, 0];
  for await (const order of admin.lostOrders()) {
    lost++;
    if (differs(order)) differing++;
  }
  report(options, state, [
    `In quarantine since ${state.since}: ${state.reason}.`,
    CAUSES[state.reason],
    lost === 0
      ? "No gate knew of a lost order. Compare the ledger with the shop's records."
      : `The gates knew of ${counted(lost, 'lost order')}. Still missing, or with another status: ${differing}.`,
    ADVICE,
  ]);
}

const differs = ({ status, ledgerStatus }: LostOrder): boolean => status !== ledgerStatus;

async function enter(file: string, options: ServerOptions): Promise<void> {
  const result = await connect(options).enterOrders(await readOrders(file));
  if (result.refused.length + result.refundsToRepeat.length > 0) process.exitCode = EXIT_ON_FINDING;
  report(options, result, [
    `Entered ${counted(result.entered, 'order')}, and refused ${result.refused.length}.`,
    ...result.refused.map(({ id, code, detail }) => `  ${id}: ${detail} (${code})`),
    ...result.refundsToRepeat.map((id) => `  ${id}: Entered without its refund. Record the refund again.`),
  ]);
}

async function readOrders(file: string): Promise<OrderEntry[]> {
  let text: string;
  try {
    if ((await stat(file)).size > MAX_FILE_MIB * 2 ** 20)
      throw new Error(`it is over ${MAX_FILE_MIB} MiB, so split it`);
    text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
  } catch (error) {
    throw new CommandError(`${file} cannot be read as UTF-8 text: ${(error as Error).message}.`);
  }
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '') return [];
    const order = parseObject(line);
    if (order === undefined) throw new CommandError(`Line ${index + 1} of ${file} is not one order in JSON.`);
    return [order as OrderEntry];
  });
}

/** The engine checks the fields. */
function parseObject(line: string): object | undefined {
  try {
    const value = JSON.parse(line);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}
