import { type Command, InvalidArgumentError } from 'commander';
import { LIMITS } from '../sale/limits.ts';
import type { RehearseOptions } from '../tools/rehearse/run.ts';
import { EXIT_ON_FINDING } from './audit.ts';
import { operatorCommand } from './connect.ts';

function wholeUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

function numberUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+(\.\d+)?$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number from 0 to ${most}, without a unit.`);
  };
}

export function addRehearseCommand(program: Command): void {
  operatorCommand(program, 'rehearse', 'send a simulated crowd through a hidden throwaway sale')
    .requiredOption('--buyers <n>', 'how many come', wholeUpTo(10_000_000))
    .requiredOption('--units <n>', 'how many are on sale', wholeUpTo(1_000_000))
    .requiredOption('--rate <per-second>', 'how many buyers arrive each second', wholeUpTo(1_000_000))
    .option(
      '--lines <n>',
      'each buyer wants a basket of this many items, which share the units',
      wholeUpTo(LIMITS.linesPerOrder),
    )
    .option('--admit-per-minute <n>', 'send the buyers through a waiting room with this pace', wholeUpTo(6_000_000))
    .option('--report <file>', 'the HTML report (default: rehearsal-<time>.html)')
    .option('--buyer-url <url>', 'where buyers come in (default: the same as --url)')
    .option('--connections <n>', 'the most that the buyers open', wholeUpTo(10_000), 10_000)
    .option('--max-errors <percent>', 'of calls that may get a 5xx or no answer', numberUpTo(100), 1)
    .option('--max-wait <seconds>', 'within which 99% of buyers must have their outcome', numberUpTo(100), 5)
    .addHelpText(
      'after',
      `Exits with 0 if the deployment is ready, ${EXIT_ON_FINDING} if it is not, and 1 if the rehearsal could not finish.`,
    )
    .action(async (options: RehearseOptions) => (await import('../tools/rehearse/run.ts')).rehearse(options));
}
