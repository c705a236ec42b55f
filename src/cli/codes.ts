import type { Command } from 'commander';
import { CODE_LIMITS } from '../features/codes/schemas.ts';
import type { FileOptions } from '../formats/table/table.ts';
import { LIMITS } from '../sale/limits.ts';
import { wholeNumber } from './arguments.ts';
import { type FileCode, readCodes } from './code-file.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { jsonLines } from './orders.ts';
import { readTableFile, withTableOptions } from './table-file.ts';
import { counted, report, table } from './terminal.ts';
import { deliverWhole } from './whole-file.ts';

/** So many of the longest codes fit into one body, even if JSON has to escape every character. */
const PER_CALL = Math.floor(LIMITS.adminBodyBytes / (2 * CODE_LIMITS.bytes + 10));
const USES = ['--uses <count>', 'how many buyers may redeem each code (default: 1)', wholeNumber] as const;

type Adding = ServerOptions & { uses?: number };

const readCodeFile = (path: string, options: FileOptions): Promise<FileCode[]> =>
  readTableFile(path, (bytes) => readCodes(bytes, options));

export function addCodeCommands(program: Command): void {
  const codes = program.command('codes').description("make, list and revoke a sale's access codes");

  operatorCommand(codes, 'generate <sale>', 'make random codes, and print one on each line')
    .requiredOption('--count <count>', 'how many codes', wholeNumber)
    .option(...USES)
    .action(async (saleId: string, options: Adding & { count: number }) => {
      const made = await connect(options).addCodes(saleId, { count: options.count, uses: options.uses });
      report(options, made, made.codes);
    });

  operatorCommand(codes, 'add <sale> <codes...>', 'add codes of your own')
    .option(...USES)
    .action((saleId: string, typed: string[], options: Adding) =>
      addAll(saleId, new Map([[options.uses, typed.map(oneCode)]]), options, 0),
    );

  withTableOptions(
    operatorCommand(codes, 'import <sale> <file>', 'add the codes in a CSV, xlsx or text file, or - for stdin'),
  )
    .option(...USES)
    .action(async (saleId: string, file: string, options: Adding & FileOptions) => {
      const rows = await readCodeFile(file, options);
      if (options.uses !== undefined && rows.some(({ uses = options.uses }) => uses !== options.uses)) {
        throw new CommandError("The file's column uses differs from --uses. Remove one of them.");
      }
      const byUses = new Map<number | undefined, string[]>();
      for (const { code, uses = options.uses, revoked } of rows) {
        if (revoked) continue;
        if (!byUses.has(uses)) byUses.set(uses, []);
        byUses.get(uses)?.push(code);
      }
      await addAll(saleId, byUses, options, rows.filter(({ revoked }) => revoked).length);
    });

  listCommand(codes, 'list <sale> [code]', 'list the codes, oldest first, or find one').action(
    (saleId: string, code: string | undefined, options: ListOptions) =>
      reportList(options, 'codes', connect(options).codes(saleId, { code }), (rows) =>
        table([['STATUS', 'USED', 'USES', 'CODE'], ...rows.map((row) => [row.status, row.used, row.uses, row.code])]),
      ),
  );

  operatorCommand(codes, 'export <sale>', 'write the codes as CSV or, with --json, one JSON object a line')
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action(async (saleId: string, options: ServerOptions & { output: string }) => {
      const admin = connect(options);
      async function* content(): AsyncGenerator<string | Uint8Array> {
        yield* options.json ? jsonLines(admin.codes(saleId)) : await admin.codesCsv(saleId);
      }
      await deliverWhole('export', content(), options.output);
    });

  withTableOptions(operatorCommand(codes, 'revoke <sale> [codes...]', 'revoke codes, and the access that they gave'))
    .option('--file <file>', 'also the codes in this file, which is read as for import')
    .action(async (saleId: string, typed: string[], options: ServerOptions & FileOptions & { file?: string }) => {
      const listed = options.file === undefined ? [] : await readCodeFile(options.file, options);
      const all = [...typed.map(oneCode), ...listed.map(({ code }) => code)];
      if (all.length === 0) throw new CommandError('Give at least one code, or --file.');
      const admin = connect(options);
      const revoked = await inCalls([...partsOf(all)], 'revoked', (part) => admin.revokeCodes(saleId, part));
      const others = revoked < all.length ? ` Already revoked: ${all.length - revoked}.` : '';
      report(options, { revoked }, [`Revoked ${counted(revoked, 'code')}.${others}`]);
    });
}

/** `A,B` could be one code or two. */
function oneCode(typed: string): string {
  if (!/[,;，；、]/.test(typed)) return typed;
  throw new CommandError(`${JSON.stringify(typed)} may be several codes. Give each as an argument, or use a file.`);
}

function* partsOf(codes: readonly string[]): Generator<string[]> {
  for (let from = 0; from < codes.length; from += PER_CALL) yield codes.slice(from, from + PER_CALL);
}

/** Adds up what the calls changed. If a later call fails, the operator is told that the earlier ones took effect. */
async function inCalls<T>(parts: readonly T[], verb: string, call: (part: T) => Promise<number>): Promise<number> {
  let done = 0;
  try {
    for (const part of parts) done += await call(part);
  } catch (error) {
    if (done > 0)
      process.stderr.write(`Stopped, with ${counted(done, 'code')} ${verb}. It is safe to run this again.\n`);
    throw error;
  }
  return done;
}

async function addAll(
  saleId: string,
  byUses: ReadonlyMap<number | undefined, string[]>,
  options: ServerOptions,
  skipped: number,
): Promise<void> {
  const admin = connect(options);
  const inputs = [...byUses].flatMap(([uses, all]) => [...partsOf(all)].map((codes) => ({ codes, uses })));
  const added = await inCalls(inputs, 'added', async (input) => (await admin.addCodes(saleId, input)).added);
  const known = inputs.reduce((sum, { codes }) => sum + codes.length, 0) - added;
  const others = `${known ? ` Already there: ${known}.` : ''}${skipped ? ` Left out as revoked: ${skipped}.` : ''}`;
  report(options, { added, known, skipped }, [`Added ${counted(added, 'code')}.${others}`]);
}
