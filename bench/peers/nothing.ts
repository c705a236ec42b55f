// Fastify routes that do nothing: the most that a program built on it could answer.
import { app, listen } from '../baseline/http.ts';

const nothing = async () => ({ status: 'NOTHING' });

app.post('/seckill', nothing);
app.get('/seckill/result/poll', nothing);
app.get('/seckill/sales/:id', nothing);
await listen();
