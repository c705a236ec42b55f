import { accessSync, constants, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { EXIT_ON_FINDING } from '../../cli/audit.ts';
import { CommandError } from '../../cli/command-error.ts';
import type { ServerOptions } from '../../cli/connect.ts';
import { checkUrl, readKey, readUrl } from '../../cli/connect.ts';
import { explainFailure } from '../../cli/failure.ts';
import { report } from '../../cli/terminal.ts';
import { deliverWhole } from '../../cli/whole-file.ts';
import { AdminClient } from '../../client/admin.ts';
import { REHEARSAL_LIMITS, type Rehearsal } from '../../features/rehearsal/schemas.ts';
import { RehearsalClient } from './client.ts';
import { sendCrowd } from './crowd.ts';
import { Interruption } from './interruption.ts';
import { note } from './progress.ts';
import { reportPage } from './report.ts';
import type { Plan, Result } from './result.ts';
import { summary } from './summary.ts';
import { checkLedger, generatorLimit, problemsOf } from './verdict.ts';

export interface RehearseOptions extends ServerOptions, Omit<Plan, 'buyerUrl'> {
  buyerUrl?: string;
  report?: string;
}

const MAX_PLANNED_SECONDS = 6 * 3_600;
/** The sale stays open long enough for a crowd that gets through no faster than this. */
const SLOWEST_PER_SECOND = 200;
const SPARE_SECONDS = 600;

export async function rehearse(options: RehearseOptions): Promise<void> {
  const { buyers, units, rate, connections } = options;
  const server = { url: readUrl(options.url, process.env), key: readKey(process.env) };
  const buyerUrl = options.buyerUrl === undefined ? server.url : checkUrl('--buyer-url', options.buyerUrl);
  const plan: Plan = { buyers, units, rate, connections, buyerUrl };
  const seconds = lifetimeSeconds(plan);
  const file = reportFile(options.report);
  const rehearsals = new RehearsalClient(server);

  const interruption = new Interruption();
  const rehearsal = await rehearsals.open({ units, seconds });
  note(`Opened ${rehearsal.id}.`);
  let result: Result;
  let removed: boolean;
  try {
    result = await interruption.race((signal) => perform(new AdminClient(server), rehearsal, plan, signal));
  } finally {
    removed = await remove(rehearsals, rehearsal.id);
    interruption.finish();
  }

  if (!result.ok) process.exitCode = EXIT_ON_FINDING;
  else if (!removed) process.exitCode = 1;
  report(options, { ...result, removed, report: file }, summary(result));
  await deliverWhole('report', Readable.from([reportPage(result)]), file);
  note(`The report is ${file}`);
}

async function perform(admin: AdminClient, rehearsal: Rehearsal, plan: Plan, signal: AbortSignal): Promise<Result> {
  const { crowd, told } = await sendCrowd(rehearsal, plan, signal);
  signal.throwIfAborted();
  note('Auditing.');
  const ledger = await checkLedger(admin, rehearsal.id, told, signal);
  const problems = problemsOf(plan, crowd, ledger);
  const { id, startsAt } = rehearsal;
  const ok = problems.length === 0;
  return { ok, id, startsAt, plan, problems, generatorLimit: generatorLimit(plan, crowd), ledger, crowd };
}

/** Never rejects, so that it hides neither the result nor the error that came before. */
async function remove(rehearsals: RehearsalClient, id: string): Promise<boolean> {
  try {
    await rehearsals.remove(id);
    note(`Removed ${id}.`);
    return true;
  } catch (error) {
    note(`${id} could not be removed: ${explainFailure(error) ?? error}`);
    note('It ends by itself, and the next rehearsal after that removes it.');
    return false;
  }
}

function lifetimeSeconds({ buyers, rate }: Plan): number {
  if (buyers / rate > MAX_PLANNED_SECONDS) {
    throw new CommandError(`${buyers} buyers at ${rate} a second would take more than six hours. Raise --rate.`);
  }
  const seconds = Math.max((2 * buyers) / rate, buyers / SLOWEST_PER_SECOND) + SPARE_SECONDS;
  return Math.min(Math.ceil(seconds), REHEARSAL_LIMITS.seconds);
}

/** Checked first, so that a long run is not lost to a mistyped path. */
function reportFile(name = `rehearsal-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.html`): string {
  const file = resolve(name);
  try {
    accessSync(dirname(file), constants.W_OK);
    if (statSync(file, { throwIfNoEntry: false })?.isFile() !== false) return file;
  } catch (error) {
    throw new CommandError(`--report: ${file} cannot be written (${(error as NodeJS.ErrnoException).code}).`);
  }
  throw new CommandError(`--report: ${file} is not a file.`);
}
