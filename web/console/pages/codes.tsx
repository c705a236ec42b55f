import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AccessCode, CodesInput } from '../../../src/features/codes/schemas.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { type Field, FormError, type Texts } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted } from '../forms/lists.ts';
import { useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { offerFile } from '../ui/download.ts';
import { Notice, Page, Show } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';
import { say } from '../words/codes.ts';

const EVERY_MS = 5_000;

const USES: Field = { path: 'uses', kind: 'whole', ...say.uses };
const COUNT: Field = { path: 'count', kind: 'whole', label: say.count };
const CODES: Field = { path: 'codes', kind: 'ids', ...say.codes };
const SEARCH: readonly Field[] = [{ path: 'code', label: say.find }];

type Revoke = (input: { codes: string[] }) => Promise<void>;

export function Codes({ saleId }: { saleId: string }): VNode {
  const admin = useAdmin();
  const sale = useLoad(() => admin.sale(saleId));
  const [typed, setTyped] = useState<Texts>({});
  const [last, setLast] = useState({ changes: 0, told: '' });
  const tell = (told: string): void => setLast(({ changes }) => ({ changes: changes + 1, told }));
  const add = async (input: CodesInput): Promise<void> => {
    if (input.codes?.length === 0) throw new FormError({}, say.nothingTyped);
    const { codes, added } = await admin.addCodes(saleId, input);
    tell(say.added(count(added)) + (added < codes.length ? ` ${say.known(count(codes.length - added))}` : ''));
  };
  const revoke: Revoke = async ({ codes }) => {
    if (codes.length === 0) throw new FormError({}, say.nothingTyped);
    tell(say.revoked(count(await admin.revokeCodes(saleId, codes))));
  };
  const download = async (): Promise<void> => {
    const file = await new Response(await admin.codesCsv(saleId), { headers: { 'content-type': 'text/csv' } }).blob();
    offerFile(`${saleId}-codes.csv`, file);
  };
  const actions = (
    <>
      <Act label={say.exportCsv} run={download} />
      <Ask {...say.revokeSeveral} tone="danger" fields={[CODES]} run={revoke}>
        {say.revokeAbout}
      </Ask>
      <Ask {...say.paste} fields={[CODES, USES]} start={{ uses: 1 }} run={add} />
      <Ask {...say.generate} tone="primary" fields={[COUNT, USES]} start={{ uses: 1 }} run={add} />
    </>
  );
  const code = trimPasted(typed.code ?? '');
  return (
    <Show of={sale}>
      {({ title }) => (
        <Page title={say.title} about={<a href={`#/sales/${saleId}`}>{title}</a>} actions={actions}>
          {last.told && <Notice tone="good">{last.told}</Notice>}
          <div class="card">
            <p class="about">{say.about(`/sale/${saleId}#code=…`)}</p>
            <Inputs fields={SEARCH} draft={{ stored: {}, typed }} onType={setTyped} />
            <Found key={`${last.changes} ${code}`} saleId={saleId} code={code || undefined} revoke={revoke} />
          </div>
        </Page>
      )}
    </Show>
  );
}

function Found({ saleId, code, revoke }: { saleId: string; code: string | undefined; revoke: Revoke }): VNode {
  const codes = useList((admin) => admin.codes(saleId, { code }), EVERY_MS);
  const revokeOne = (row: AccessCode): VNode | false =>
    row.status !== 'REVOKED' && (
      <Ask
        label={say.revoke}
        title={say.revokeTitle(row.code)}
        confirm={say.revokeIt}
        tone="danger"
        run={() => revoke({ codes: [row.code] })}
      >
        {say.revokeAbout}
      </Ask>
    );
  return (
    <List
      of={codes}
      keyOf={(row) => row.code}
      empty={code === undefined ? say.empty : say.notListed}
      columns={[
        [say.code, (row) => <strong>{row.code}</strong>, 'long'],
        [say.status, (row) => say.statuses[row.status]],
        [say.used, (row) => `${count(row.used)} / ${count(row.uses)}`, 'figure'],
        [say.since, (row) => when(row.createdAt), 'long'],
        ['', revokeOne],
      ]}
    />
  );
}
