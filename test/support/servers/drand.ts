import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { eventually } from '../api.ts';
import { freePort, inCache, type Program, requireProgram } from './programs.ts';
import { supervise } from './supervise.ts';

const FOLDER = inCache('drand/bin');
const SCHEME = 'bls-unchained-g1-rfc9380';

/** The tag lets the nodes call each other without TLS. */
const DRAND: Program = {
  name: 'drand',
  folders: [FOLDER],
  skipPath: true,
  install: `GOBIN=${FOLDER} go install -tags conn_insecure github.com/drand/drand/v2/cmd/drand@v2.1.8`,
};

async function startNode() {
  const program = requireProgram(DRAND);
  const [peer, control] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  let cwd = '';
  const run = (line: string) =>
    promisify(execFile)(program, line.split(' '), { cwd, env: { HOME: cwd } }).catch((error) => {
      // drand prints its errors to standard output.
      throw new Error(`${error.message}${error.stdout}`);
    });
  const listen = `--private-listen ${peer} --control ${control}`;
  const { url, stop } = await supervise({
    name: 'drand',
    async prepare(runAs) {
      cwd = runAs.cwd;
      await run(`generate-keypair --folder node --control ${control} --id default --scheme ${SCHEME} ${peer}`);
    },
    command: ({ port }) => ({
      program,
      args: `start --folder node ${listen} --public-listen 127.0.0.1:${port}`.split(' '),
      env: { HOME: cwd },
    }),
    isReady: (log) => log.includes('DrandDaemon initialized'),
    url: (port) => `http://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
  onTestFinished(stop);
  return { url, peer, dkg: (line: string) => run(`dkg ${line} --control ${control} --id default`) };
}

/** A new chain on loopback, which ends with the test. It has two nodes, because drand refuses to make one alone. */
export async function startDrand() {
  const [leader, other] = [await startNode(), await startNode()];
  await eventually(() => leader.dkg(`generate-proposal --joiner ${leader.peer} --joiner ${other.peer} --out proposal`));
  const times = '--period 3s --catchup-period 1s --genesis-delay 20s';
  await leader.dkg(`init --proposal proposal --threshold 2 --scheme ${SCHEME} ${times}`);
  await other.dkg('join');
  await leader.dkg('execute');
  const info = await eventually(async () => {
    const reply = await fetch(`${leader.url}/info`);
    if (!reply.ok) throw new Error(`The node has no chain yet: ${await reply.text()}`);
    return reply.text();
  });
  return { url: leader.url, info };
}
