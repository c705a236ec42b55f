import { type DeleteQueryNode, MysqlQueryCompiler, TableNode } from 'kysely';
import { MIGRATIONS } from '../migrations/all.ts';
import { tablesOf } from '../migrations/plan.ts';

const INDEXES = new Map<string, string[]>(
  tablesOf(MIGRATIONS).map(({ name, indexes = {} }) => [name, Object.keys(indexes).map((index) => `${name}_${index}`)]),
);

/**
 * A DELETE waits for every locked row that it passes, so one that scans a small table waits for other sales. No
 * setting turns scans off, and only the form of DELETE that is meant for joins takes an index hint.
 */
export class IndexedDeletes extends MysqlQueryCompiler {
  protected override visitDeleteQuery(node: DeleteQueryNode): void {
    const { kind: _, from, where, ...clauses } = node;
    const [target] = from.froms;
    const table = target && TableNode.is(target) ? target.table.identifier.name : '';
    const indexes = INDEXES.get(table);
    if (!indexes || !where || Object.values(clauses).some(Boolean)) {
      super.visitDeleteQuery(node);
      return;
    }
    this.append(`delete ${table} from ${table} force index (${['primary', ...indexes].join(', ')}) `);
    this.visitNode(where);
  }
}
