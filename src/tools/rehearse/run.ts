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
import { MAX_PRESENT } from '../crowd/crowd.ts';
import { RehearsalClient } from './client.ts';
import { sendCrowd } from './crowd.ts';
import { checkLedger, countRoles } from './inspect.ts';
import { Interruption } from './interruption.ts';
import { note } from './progress.ts';
import { reportPage } from './report.ts';
import { type Figures, ordersIn, type Plan } from './result.ts';
import { summary } from './summary.ts';
import { judge } from './verdict.ts';

export interface RehearseOptions extends ServerOptions, Omit<Plan, 'buyerUrl'> {
  buyerUrl?: string;
  report?: string;
}

const MAX_PLANNED_SECONDS = 6 * 3_600;
/** The sale stays open long enough for a crowd that gets through no faster than this. */
const SLOWEST_PER_SECOND = 200;
const SPARE_SECONDS = 600;

export async function rehearse(options: RehearseOptions): Promise<void> {
  const { buyers, units, lines, rate, connections, maxErrors, maxWait, admitPerMinute } = options;
  const server = { url: readUrl(options.url, process.env), key: readKey(process.env) };
  const buyerUrl = options.buyerUrl === undefined ? server.url : checkUrl('--buyer-url', options.buyerUrl);
  const plan: Plan = { buyers, units, lines, rate, connections, buyerUrl, maxErrors, maxWait, admitPerMinute };
  if (ordersIn(plan) === 0) throw new CommandError(`A basket of ${lines} lines needs --units of at least ${lines}.`);
  const seconds = lifetimeSeconds(plan);
  const file = reportFile(options.report);
  const rehearsals = new RehearsalClient(server);

  const interruption = new Interruption();
  const figures: Figures = {};
  try {
    // Units that fill no basket are left out. A room would otherwise never say that all is sold.
    const rehearsal = await rehearsals.open({ units: ordersIn(plan) * (lines ?? 1), lines, seconds, admitPerMinute });
    Object.assign(figures, { id: rehearsal.id, startsAt: rehearsal.startsAt });
    note(`Opened ${rehearsal.id}.`);
    await interruption.race((signal) => perform(new AdminClient(server), rehearsal, plan, figures, signal));
  } catch (error) {
    figures.brokeOff = explainFailure(error)?.replaceAll('\n', ' ') ?? String(error);
    note(figures.brokeOff);
  }

  const result = judge(plan, figures);
  let removed = true;
  try {
    // The report comes first, since cleaning up can take minutes when the engine is in trouble.
    await deliverWhole('report', Readable.from([reportPage(result)]), file);
    note(`The report is ${file}`);
  } finally {
    if (figures.id !== undefined) removed = await remove(rehearsals, figures.id);
    report(options, { ...result, removed, report: file }, summary(result));
    interruption.finish();
  }
  if (result.brokeOff === undefined && !result.ok) process.exitCode = EXIT_ON_FINDING;
  else if (!result.ok || !removed) process.exitCode = 1;
}

/** Fills in `figures` step by step, so that a report can be written of as much as was done. */
async function perform(
  admin: AdminClient,
  rehearsal: Rehearsal,
  plan: Plan,
  figures: Figures,
  signal: AbortSignal,
): Promise<void> {
  const told = await sendCrowd(rehearsal, plan, figures, signal);
  signal.throwIfAborted();
  note('Auditing.');
  figures.roles = await countRoles(admin, signal);
  figures.ledger = await checkLedger(admin, rehearsal.id, told, signal);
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

function lifetimeSeconds(plan: Plan): number {
  const { buyers, rate } = plan;
  if (buyers / rate > MAX_PLANNED_SECONDS) {
    throw new CommandError(`${buyers} buyers at ${rate} a second would take more than six hours. Raise --rate.`);
  }
  const seconds = Math.max((2 * buyers) / rate, buyers / SLOWEST_PER_SECOND, 2 * roomSeconds(plan)) + SPARE_SECONDS;
  return Math.min(Math.ceil(seconds), REHEARSAL_LIMITS.seconds);
}

/** How long the room takes to admit the buyers for whom there is stock. The others then leave. */
function roomSeconds(plan: Plan): number {
  const { buyers, rate, admitPerMinute } = plan;
  if (admitPerMinute === undefined) return 0;
  const seconds = (60 * Math.min(buyers, ordersIn(plan))) / admitPerMinute;
  const advice = 'Raise --admit-per-minute, or lower --units.';
  if (seconds > MAX_PLANNED_SECONDS) throw new CommandError('The room would take more than six hours.', advice);
  const arrivalSeconds = Math.min(seconds, buyers / rate);
  if ((rate - admitPerMinute / 60) * arrivalSeconds > MAX_PRESENT) {
    throw new CommandError(
      `More than ${MAX_PRESENT} buyers would wait at once, which one rehearsal cannot simulate.`,
      advice,
    );
  }
  return seconds;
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
