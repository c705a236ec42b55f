import type { ComponentChildren, VNode } from 'preact';
import type { Listed } from '../loading.ts';
import { common } from '../words/common.ts';
import { Show } from './parts.tsx';

/** A heading and what stands under it. A column without a heading holds buttons. */
export type Column<T> = [heading: string, cell: (row: T) => ComponentChildren, kind?: 'figure' | 'long'];

interface TableProps<T> {
  columns: Column<T>[];
  keyOf(row: T): string;
  empty: string;
}

/** On a phone each row becomes a block, whose cells carry their headings. */
export function Table<T>({ rows, columns, keyOf, empty }: TableProps<T> & { rows: readonly T[] }): VNode {
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , kind]) => (
              <th key={heading} scope="col" class={kind} aria-label={heading || common.actions}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(([heading, cell, kind]) => (
                <td key={heading} class={heading ? kind : 'actions'} data-heading={heading}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function List<T>({ of, ...table }: TableProps<T> & { of: Listed<T> }): VNode {
  return (
    <Show of={of}>
      {({ rows, more }) => (
        <>
          <Table rows={rows} {...table} />
          {more && (
            <button type="button" class="more" onClick={of.showMore}>
              {common.showMore}
            </button>
          )}
        </>
      )}
    </Show>
  );
}
