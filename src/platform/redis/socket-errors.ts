// A TLS socket can fail twice, as when a certificate is refused and the server's alert follows. ioredis listens for
// one error, so the second would end the process. It opens connections of its own, to sentinels and to read the slots,
// and no option reaches them all: hence the listener is added in its two connectors.
import { SentinelConnector, StandaloneConnector } from 'ioredis/built/connectors/index.js';

const ignore = (): void => {};

for (const { prototype } of [StandaloneConnector, SentinelConnector]) {
  const { connect } = prototype;
  prototype.connect = function (this: unknown, emit: Parameters<typeof connect>[0]): ReturnType<typeof connect> {
    const opening = connect.call(this, emit);
    opening.then((socket) => socket.on('error', ignore), ignore);
    return opening;
  };
}
