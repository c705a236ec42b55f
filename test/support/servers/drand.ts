import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { eventually } from '../api.ts';
import { freePort, inCache, type Program, requireProgram } from './programs.ts';
import { supervise } from './supervise.ts';

const FOLDER = inCache('drand/bin');
const SCHEME = 'bls-unchained-g1-rfc9380';

/** The tag lets a node call itself without TLS. */
const DRAND: Program = {
  name: 'drand',
  folders: [FOLDER],
  skipPath: true,
  install: `GOBIN=${FOLDER} go install -tags conn_insecure github.com/drand/drand/v2/cmd/drand@v2.1.8`,
};

/** A real drand node on loopback, which runs a new chain alone. `info` is the chain's description, as JSON. */
export async function startDrand() {
  const program = requireProgram(DRAND);
  const [peer, control] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  let cwd = '';
  const run = (line: string) =>
    promisify(execFile)(program, line.split(' '), { cwd, env: { HOME: cwd } }).catch((error) => {
      // drand prints its errors to standard output.
      throw new Error(`${error.message}${error.stdout}`);
    });
  const server = await supervise({
    name: 'drand',
    async prepare(runAs) {
      cwd = runAs.cwd;
      await run(`generate-keypair --folder node --control ${control} --id default --scheme ${SCHEME} ${peer}`);
    },
    command: ({ port }) => ({
      program,
      args: `start --folder node --private-listen ${peer} --public-listen 127.0.0.1:${port} --control ${control}`.split(
        ' ',
      ),
      env: { HOME: cwd },
    }),
    isReady: (log) => /DrandDaemon initialized/.test(log),
    url: (port) => `http://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
  try {
    const dkg = (line: string) => run(`dkg ${line} --control ${control} --id default`);
    await eventually(() => dkg(`generate-proposal --joiner ${peer} --out proposal.toml`), 20_000);
    await dkg(
      `init --proposal proposal.toml --threshold 1 --period 3s --catchup-period 1s --genesis-delay 20s --scheme ${SCHEME}`,
    );
    await dkg('execute');
    const info = await eventually(async () => {
      const reply = await fetch(`${server.url}/info`);
      if (!reply.ok) throw new Error(`The node has no chain yet: ${await reply.text()}`);
      return reply.text();
    });
    return { url: server.url, info, stop: server.stop };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
