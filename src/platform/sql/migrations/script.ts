// The steps as SQL. `migrate` runs these statements, and `migrate --print` prints them.
import type { Ddl } from '../dialects/ddl.ts';
import { keyRange } from './chunks.ts';
import { type PlannedStep, planOf, stepWithId, tableAt } from './plan.ts';
import { begin, type Position, positionAfter, recordPosition, type State, startConversion } from './state.ts';
import type { Migration } from './steps.ts';

const CONVERSIONS_LEFT = `-- Some rows must be converted by Spillway itself. It does that at its next start, or in "spillway migrate".
-- This needs no right to change tables.
`;
const STEPS_LEFT = `-- THE SCHEMA IS NOT YET UP TO DATE. The next step needs rows that Spillway itself must convert.
-- Run "spillway migrate", which converts them even if it may not change tables. Then print the remaining steps.
`;

/** What the step at this position runs. A backfill does all its remaining rows, and a conversion is only recorded. */
export function stepSql(ddl: Ddl, plan: readonly PlannedStep[], at: Position): string[] {
  if ('create' in at) {
    const tables = plan.findLast(({ migration }) => migration === at.create)?.tables.values() ?? [];
    return [...tables].filter(({ name }) => name !== 'spillway_meta').flatMap(ddl.createTable);
  }
  const planned = stepWithId(plan, at.step);
  const { step } = planned;
  switch (step.kind) {
    case 'schema':
      return planned.schemaSql(ddl);
    case 'statement':
      return [step.sql(ddl.name)];
    case 'backfill':
      return [step.sql(keyRange(ddl, tableAt(planned, step.table), at.after), ddl.name)];
    case 'conversion':
      return [startConversion(ddl, planned.id)];
  }
}

/** The script that takes a database from this state to the newest schema. It is empty if nothing is left to do. */
export function migrationScript(ddl: Ddl, migrations: readonly Migration[], state: State): string {
  const plan = planOf(migrations);
  const conversions = state.conversions.map(({ id }) => stepWithId(plan, id));
  let { sql: opening, at } = begin(ddl, plan, state);
  const parts: string[] = [];
  for (; at !== undefined; at = positionAfter(plan, at)) {
    const planned = 'step' in at ? stepWithId(plan, at.step) : undefined;
    if (planned?.step.kind === 'conversion') conversions.push(planned);
    else if (planned && conversions.some((conversion) => mustWaitFor(ddl, planned, conversion))) break;
    const statements = [...opening, ...stepSql(ddl, plan, at), recordPosition(ddl, positionAfter(plan, at))];
    opening = [];
    if (!planned) parts.push(asText(statements));
    else {
      const wrapped = ddl.transactional ? statements : ['start transaction', ...statements, 'commit'];
      parts.push(`-- ${planned.id}: ${planned.step.title}\n${asText(wrapped)}`);
    }
  }
  const inOneTransaction = ddl.transactional && Boolean(state.version) && parts.length > 0;
  const script = inOneTransaction ? `begin;\n${parts.join('')}commit;\n` : parts.join('');
  if (at !== undefined) return script + STEPS_LEFT;
  return conversions.length > 0 ? script + CONVERSIONS_LEFT : script;
}

/**
 * A script cannot hold code, so its conversions run after it. That is right only while the later steps leave their
 * rows and columns alone. This goes by the words in the SQL, and says yes when in doubt.
 */
function mustWaitFor(ddl: Ddl, later: PlannedStep, { step: conversion }: PlannedStep): boolean {
  if (conversion.kind !== 'conversion') return false;
  const { step } = later;
  const tables = [conversion.table, conversion.into];
  const dropsTable = !later.tables.has(step.table);
  const words = wordsOf(ddl, later);
  if (!words.some((word) => tables.some((table) => table === word))) return false;
  const touched = [...conversion.reads, ...conversion.writes, ...(conversion.where?.match(/\w+/g) ?? [])];
  const movesRows = step.kind !== 'schema' && (conversion.into !== undefined || words[0] !== 'update');
  return dropsTable || movesRows || words.some((word) => touched.includes(word));
}

function wordsOf(ddl: Ddl, { step }: PlannedStep): string[] {
  let text = '';
  if (step.kind === 'schema') text = `${step.table} ${step.uses ?? ''}`;
  if (step.kind === 'statement') text = step.sql(ddl.name);
  if (step.kind === 'backfill') text = step.sql('', ddl.name);
  return text.toLowerCase().match(/\w+/g) ?? [];
}

function asText(statements: readonly string[]): string {
  return statements.map((statement) => `${statement};\n`).join('');
}
