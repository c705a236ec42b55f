// Works out, without a database, what the tables look like after each step.
import type { Ddl } from '../dialects/ddl.ts';
import type { TableDefinition } from '../table-definition.ts';
import type { Migration, Step } from './steps.ts';

export interface PlannedStep {
  /** The numbers of the migration and of the step within it, such as `002.01`. Ids sort in the order of the steps. */
  id: string;
  migration: number;
  step: Step;
  /** All tables, as they are after this step. */
  tables: ReadonlyMap<string, TableDefinition>;
  /** What a schema step runs. Empty for the others. */
  schemaSql(ddl: Ddl): string[];
}

export function planOf(migrations: readonly Migration[]): PlannedStep[] {
  const tables = new Map<string, TableDefinition>();
  return migrations.flatMap((steps, before) =>
    steps.map((step, index) => {
      const migration = before + 1;
      const id = `${String(migration).padStart(3, '0')}.${String(index + 1).padStart(2, '0')}`;
      const change = step.kind === 'schema' ? step.change(tables.get(step.table)) : undefined;
      if (change?.after) tables.set(step.table, change.after);
      else if (!tables.has(step.table)) throw new Error(`step ${id}: there is no table ${step.table}`);
      else if (change) tables.delete(step.table);
      return { id, migration, step, tables: new Map(tables), schemaSql: change?.sql ?? (() => []) };
    }),
  );
}

/** The tables that these migrations leave. */
export function tablesOf(migrations: readonly Migration[]): TableDefinition[] {
  return [...(planOf(migrations).at(-1)?.tables.values() ?? [])];
}

export function tableAt({ id, tables }: PlannedStep, name: string): TableDefinition {
  const table = tables.get(name);
  if (!table) throw new Error(`step ${id}: there is no table ${name}`);
  return table;
}

export function stepWithId(plan: readonly PlannedStep[], id: string): PlannedStep {
  const found = plan.find((planned) => planned.id === id);
  if (!found) throw new Error(`it is at migration step ${id}, which this Spillway does not have`);
  return found;
}
