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
import { say } from '../words/blocks.ts';
import { actorName, common } from '../words/common.ts';

const EVERY_MS = 5_000;

const FIELDS: readonly Field[] = [
  { path: 'buyers', kind: 'ids', optional: true, ...say.buyers },
  { path: 'ranges', kind: 'lines', optional: true, ...say.ranges },
];
const SEARCH: readonly Field[] = [{ path: 'value', label: say.find }];

export function Blocks(): VNode {
  const admin = useAdmin();
  const [typed, setTyped] = useState<Texts>({});
  const [last, setLast] = useState({ changes: 0, told: '' });
  const change = async (action: 'block' | 'unblock', input: BlockInput): Promise<void> => {
    const given = new Set(input.buyers).size + new Set(input.ranges).size;
    if (given === 0) throw new FormError({}, say.nothingTyped);
    const changed = await admin[action](input);
    const { done, rest } = say.outcomes[action];
    const told = done(count(changed)) + (changed < given ? ` ${rest(count(given - changed))}` : '');
    setLast(({ changes }) => ({ changes: changes + 1, told }));
  };
  const block = (input: BlockInput): Promise<void> => change('block', input);
  const unblock = (input: BlockInput): Promise<void> => change('unblock', input);
  const actions = (
    <>
      <Ask {...say.unblockSeveral} fields={FIELDS} run={unblock} />
      <Ask {...say.block} tone="primary" fields={FIELDS} run={block}>
        {say.blockAbout}
      </Ask>
    </>
  );
  const value = trimPasted(typed.value ?? '');
  return (
    <Page title={say.title} about={say.about} actions={actions}>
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
    return <Ask label={say.unblock} title={say.unblockTitle(value)} confirm={say.unblockIt} run={run} />;
  };
  return (
    <List
      of={blocks}
      keyOf={(block) => `${block.kind} ${block.value}`}
      empty={value === '' ? say.empty : say.notListed}
      columns={[
        [say.blocked, (block) => <strong>{/\s/.test(block.value) ? `"${block.value}"` : block.value}</strong>, 'long'],
        [say.kind, (block) => say.kinds[block.kind]],
        [say.since, (block) => common.doneBy(when(block.at), actorName(block.actor)), 'long'],
        ['', lift],
      ]}
    />
  );
}
