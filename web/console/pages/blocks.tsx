import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Block, BlockInput } from '../../../src/features/blocks/schemas.ts';
import { Ask } from '../forms/ask.tsx';
import { type Field, FormError, type Texts } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted } from '../forms/lists.ts';
import { useList } from '../loading.ts';
import { count } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Notice, Page } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';

const EVERY_MS = 5_000;

const FIELDS: readonly Field[] = [
  { path: 'buyers', label: 'Buyer ids', kind: 'ids', optional: true, hint: 'One a line, or with commas between.' },
  { path: 'ranges', label: 'Addresses', kind: 'lines', optional: true, hint: 'Such as 203.0.113.7 or 203.0.113.0/24.' },
];
const SEARCH: readonly Field[] = [{ path: 'value', label: 'Find a buyer id or an address, exactly as it was blocked' }];

export function Blocks(): VNode {
  const admin = useAdmin();
  const [typed, setTyped] = useState<Texts>({});
  const [last, setLast] = useState({ changes: 0, told: '' });
  const change = async (action: 'block' | 'unblock', input: BlockInput): Promise<void> => {
    const given = new Set(input.buyers).size + new Set(input.ranges).size;
    if (given === 0) throw new FormError({}, 'Type at least one buyer id or address.');
    const changed = await admin[action](input);
    const [done, rest] = action === 'block' ? ['Blocked', 'Already blocked'] : ['Unblocked', 'Not on the list'];
    const told = `${done}: ${count(changed)}.${changed < given ? ` ${rest}: ${count(given - changed)}.` : ''}`;
    setLast(({ changes }) => ({ changes: changes + 1, told }));
  };
  const block = (input: BlockInput): Promise<void> => change('block', input);
  const unblock = (input: BlockInput): Promise<void> => change('unblock', input);
  const actions = (
    <>
      <Ask label="Unblock several" title="Unblock" confirm="Unblock them" fields={FIELDS} run={unblock} />
      <Ask label="Block" title="Block in every sale" confirm="Block them" tone="primary" fields={FIELDS} run={block}>
        A blocked buyer cannot buy, and gets nothing from a waitlist or a draw. Orders that exist stay as they are.
      </Ask>
    </>
  );
  const value = trimPasted(typed.value ?? '');
  return (
    <Page title="Blocks" about="A change reaches every instance within a second." actions={actions}>
      {last.told && <Notice tone="good">{last.told}</Notice>}
      <div class="card">
        <Inputs fields={SEARCH} draft={{ stored: {}, typed }} onType={setTyped} />
        <Found key={`${last.changes} ${value}`} value={value} unblock={unblock} />
      </div>
    </Page>
  );
}

function Found({ value, unblock }: { value: string; unblock(input: BlockInput): Promise<void> }): VNode {
  const blocks = useList((admin) => admin.blocks(value === '' ? {} : { value }), EVERY_MS);
  // It asks first, because the next row moves under the pointer, where a double click would unblock that one too.
  const lift = ({ kind, value }: Block): VNode => {
    const run = (): Promise<void> => unblock(kind === 'buyer' ? { buyers: [value] } : { ranges: [value] });
    return <Ask label="Unblock" title={`Unblock ${value}?`} confirm="Yes, unblock" run={run} />;
  };
  return (
    <List
      of={blocks}
      keyOf={(block) => `${block.kind} ${block.value}`}
      empty={value === '' ? 'Nobody is blocked.' : 'This is not on the list.'}
      columns={[
        ['Blocked', (block) => <strong>{/\s/.test(block.value) ? `"${block.value}"` : block.value}</strong>, 'long'],
        ['Kind', (block) => (block.kind === 'buyer' ? 'Buyer' : 'Address')],
        ['Since', (block) => `${when(block.at)}, by ${block.actor}`, 'long'],
        ['', lift],
      ]}
    />
  );
}
