-- A wrk script, for one thread, in which each buyer opens a connection, reads the page, fetches a token, buys with it,
-- learns the result and closes. wrk does not tell a script which connection an answer came on, so this one keeps its
-- own sockets. It runs on Linux only, and reaches 127.0.0.1 only.
-- Arguments: a file with a JWT on each line; the sale's id; the SKU; visits at once; the time limit in seconds.
-- It prints what send-once.lua prints. A visit is counted by its last answer.
local ffi = require('ffi')
local C = ffi.C
ffi.cdef([[
  typedef struct { long seconds; long microseconds; } bench_time;
  typedef struct { uint16_t family, port; uint8_t host[4], zero[8]; } bench_address;
  typedef struct ]] .. (ffi.arch == 'x64' and '__attribute__((packed))' or '') .. [[
    { uint32_t events; uint64_t socket; } bench_event;
  int gettimeofday(bench_time *time, void *zone);
  uint16_t htons(uint16_t port);
  int socket(int family, int type, int protocol);
  int connect(int socket, const bench_address *address, uint32_t size);
  long send(int socket, const char *bytes, size_t size, int flags);
  long recv(int socket, char *bytes, size_t size, int flags);
  int close(int socket);
  int epoll_create1(int flags);
  int epoll_ctl(int epoll, int operation, int socket, bench_event *event);
  int epoll_wait(int epoll, bench_event *events, int count, int timeout_ms);
  char *strerror(int number);
]])
local AF_INET, SOCK_STREAM, EPOLL_CTL_ADD, EPOLLIN = 2, 1, 1, 1
local MAX_EVENTS, BUFFER_BYTES, TICK_MS = 256, 65536, 10
-- For a winner who was told PROCESSING. The client waits this long before its first poll.
local POLL_EVERY_MS = 150

local time, buffer = ffi.new('bench_time'), ffi.new('char[?]', BUFFER_BYTES)
local event, events = ffi.new('bench_event', EPOLLIN), ffi.new('bench_event[?]', MAX_EVENTS)
local epoll, address, sale_id, sku, host
-- Visits by socket, and those that pause before a poll, in the order in which they are due.
local visits, pausing, answers = {}, {}, {}
local under_way, ended = 0, 0

local function fail(reason)
  io.stderr:write(reason, '\n')
  os.exit(1)
end

local function checked(call, result)
  if result < 0 then fail(call .. ': ' .. ffi.string(C.strerror(ffi.errno()))) end
  return tonumber(result)
end

local function now_ms()
  C.gettimeofday(time, nil)
  return tonumber(time.seconds) * 1000 + tonumber(time.microseconds) / 1000
end

local function word_after(text, label, from)
  local _, last = text:find(label, from, true)
  return last and text:sub(last + 1, text:find('"', last + 1, true) - 1)
end

local function ask(visit, step, line, headers, body)
  local ending = body and 'Content-Type: application/json\r\nContent-Length: ' .. #body .. '\r\n\r\n' .. body or '\r\n'
  local text = line .. ' HTTP/1.1\r\nHost: ' .. host .. '\r\n' .. headers .. ending
  visit.step, visit.heard = step, ''
  if checked('send', C.send(visit.socket, text, #text, 0)) < #text then fail('A request was sent only in part') end
end

local function arrive(jwt)
  local socket = checked('socket', C.socket(AF_INET, SOCK_STREAM, 0))
  checked('connect', C.connect(socket, address, ffi.sizeof(address)))
  event.socket = socket
  checked('epoll_ctl', C.epoll_ctl(epoll, EPOLL_CTL_ADD, socket, event))
  visits[socket] = { socket = socket, login = 'Authorization: Bearer ' .. jwt .. '\r\n' }
  under_way = under_way + 1
  ask(visits[socket], 'page', 'GET /seckill/sales/' .. sale_id, '')
end

local function proceed(visit, body_at)
  local text = visit.heard
  local status = text:sub(10, 12)
  if status == '200' and visit.step == 'page' and word_after(text, '"id":"', body_at) == sale_id then
    return ask(visit, 'token', 'POST /seckill/token', visit.login, '{"saleId":"' .. sale_id .. '"}')
  end
  if status == '200' and visit.step == 'token' then
    local token = word_after(text, '"token":"', body_at)
    local body = '{"saleId":"' .. sale_id .. '","sku":"' .. sku .. '","token":"' .. token .. '"}'
    return ask(visit, 'result', 'POST /seckill', visit.login .. 'Prefer: wait=2\r\n', body)
  end
  under_way = under_way - 1
  local word = word_after(text, '"code":"', body_at) or word_after(text, '"status":"', body_at) or '-'
  if word == 'PROCESSING' then
    visit.request_id, visit.due_at = word_after(text, '"requestId":"', body_at), now_ms() + POLL_EVERY_MS
    return table.insert(pausing, visit)
  end
  local kind = status .. ' ' .. word
  answers[kind], ended = (answers[kind] or 0) + 1, ended + 1
  visits[visit.socket] = nil
  C.close(visit.socket)
end

local function hear(visit)
  local size = checked('recv', C.recv(visit.socket, buffer, BUFFER_BYTES, 0))
  if size == 0 then fail('The engine closed a connection before the ' .. visit.step) end
  local text = visit.heard .. ffi.string(buffer, size)
  visit.heard = text
  local _, head_end = text:find('\r\n\r\n', 1, true)
  if not head_end then return end
  local at = text:find('content-length: ', 1, true) or text:find('Content-Length: ', 1, true)
  if not at then fail('An answer has no length: ' .. text) end
  if #text >= head_end + tonumber(text:match('^%d+', at + 16)) then proceed(visit, head_end) end
end

function init(args)
  local jwts, arrived = {}, 0
  for line in io.lines(args[1]) do jwts[#jwts + 1] = line end
  sale_id, sku, host = args[2], args[3], '127.0.0.1:' .. wrk.port
  address = ffi.new('bench_address', AF_INET, C.htons(tonumber(wrk.port)), { 127, 0, 0, 1 })
  epoll = checked('epoll_create1', C.epoll_create1(0))
  local at_once, limit_ms = tonumber(args[4]), tonumber(args[5]) * 1000
  local started_at_ms, started_at_cpu = now_ms(), os.clock()

  while ended < #jwts do
    -- A winner who pauses makes room for the next buyer, so the pauses do not leave the engine idle.
    while under_way < at_once and arrived < #jwts do
      arrived = arrived + 1
      arrive(jwts[arrived])
    end
    local now = now_ms()
    if now - started_at_ms > limit_ms then fail('Only ' .. ended .. ' of ' .. #jwts .. ' visits ended in time') end
    while pausing[1] and pausing[1].due_at <= now do
      local visit = table.remove(pausing, 1)
      under_way = under_way + 1
      ask(visit, 'result', 'GET /seckill/result/poll?saleId=' .. sale_id .. '&requestId=' .. visit.request_id, visit.login)
    end
    for at = 0, C.epoll_wait(epoll, events, MAX_EVENTS, TICK_MS) - 1 do hear(visits[tonumber(events[at].socket)]) end
  end

  local members = {}
  for name, count in pairs(answers) do members[#members + 1] = string.format('"%s":%d', name, count) end
  local seconds, cpu_ms = (now_ms() - started_at_ms) / 1000, (os.clock() - started_at_cpu) * 1000
  local summary = '{"startedAtMs":%.3f,"seconds":%.6f,"cpuMs":%.3f,"answers":{%s}}'
  print(summary:format(started_at_ms, seconds, cpu_ms, table.concat(members, ',')))
  io.stdout:flush()
  os.exit(0)
end
