-- A wrk script, for one thread, that sends each request in a file exactly once.
-- Argument: the file, holding whole HTTP requests, each ended by a NUL byte.
-- After the last answer it prints {"startedAtMs", "answers": {"<HTTP status> <code or status in the body>": count}}.
local ffi = require('ffi')
ffi.cdef [[
  typedef struct { long seconds; long microseconds; } bench_time;
  int gettimeofday(bench_time *time, void *zone);
]]

local requests, answers = {}, {}
local sent, answered = 0, 0
local probed = false
local started_at_ms

local function now_ms()
  local time = ffi.new('bench_time')
  ffi.C.gettimeofday(time, nil)
  return tonumber(time.seconds) * 1000 + tonumber(time.microseconds) / 1000
end

function init(args)
  local file = assert(io.open(args[1], 'rb'))
  for text in file:read('*a'):gmatch('%Z+') do requests[#requests + 1] = text end
  file:close()
end

function request()
  -- wrk asks for one request before it connects, only to check its form.
  if not probed then
    probed = true
    return requests[1]
  end
  started_at_ms = started_at_ms or now_ms()
  sent = sent + 1
  -- An empty request leaves the connection idle.
  return requests[sent] or ''
end

function response(status, _, body)
  local word = body:match('"code":"([%w_]+)"') or body:match('"status":"([%w_]+)"') or '-'
  local kind = status .. ' ' .. word
  answers[kind] = (answers[kind] or 0) + 1
  answered = answered + 1
  if answered < #requests then return end

  local members = {}
  for name, count in pairs(answers) do members[#members + 1] = string.format('"%s":%d', name, count) end
  print(string.format('{"startedAtMs":%.3f,"answers":{%s}}', started_at_ms, table.concat(members, ',')))
  -- Left alone, wrk would sit out its whole duration.
  io.stdout:flush()
  os.exit(0)
end
