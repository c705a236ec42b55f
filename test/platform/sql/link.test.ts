// @module-tag slow
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Database } from '../../../src/platform/sql/database.ts';
import { openPostgres } from '../../../src/platform/sql/dialects/postgres.ts';
import { describeWith, freshDatabase } from '../../support/shared.ts';

describeWith(['postgres'], 'a server that is slow to accept a connection', () => {
  it('keeps the connections on which it answers', async () => {
    const { url, drop } = await freshDatabase('postgres');
    onTestFinished(drop);
    const mute = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    onTestFinished(() => void mute.close());
    await once(mute, 'listening');
    const [answering, waiting] = [openPostgres(url), openPostgres(`postgres://u@127.0.0.1:${mute.address().port}/db`)];
    for (const dialect of [answering, waiting]) onTestFinished(dialect.close);
    const disconnect = vi.fn();
    const database = new Database({ ...answering, remote: { probe: waiting.remote.probe, disconnect } });
    const read = () => database.read(async () => {});
    await read();

    onTestFinished(database.link.watch().stop);
    const [probe] = await once(mute, 'connection');
    while (!probe.closed) await Promise.all([read(), setTimeout(50)]);
    expect(disconnect).not.toHaveBeenCalled();
    expect(database.state).toBe('up');
  });
});
