-- A wrk script, for one thread, that sends each request in a file exactly once.
-- Argument: the file, holding whole HTTP requests, each ended by a NUL byte.
-- After the last answer it prints {"startedAtMs", "seconds", "cpuMs", "answers"}. The answers are counted as
-- {"<HTTP status> <code, status or state in the body>": count}.
local ffi = require('ffi')
ffi.cdef [[
  typedef struct { long seconds; long microseconds; } bench_time;
  int gettimeofday(bench_time *time, void *zone);
]]

local requests, answers = {}, {}
local sent, answered = 0, 0
local probed = false
local started_at_ms, started_at_cpu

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
  if not started_at_ms then started_at_ms, started_at_cpu = now_ms(), os.clock() end
  sent = sent + 1
  -- An empty request leaves the connection idle.
  return requests[sent] or ''
end

-- A plain search, because a pattern costs several times as much and wrk shares the cores with what it measures.
local function word_after(body, label)
  local _, last = body:find(label, 1, true)
  return last and body:sub(last + 1, body:find('"', last + 1, true) - 1)
end

function response(status, _, body)
  local word = word_after(body, '"code":"') or word_after(body, '"status":"') or word_after(body, '"state":"') or '-'
  local kind = status .. ' ' .. word
  answers[kind] = (answers[kind] or 0) + 1
  answered = answered + 1
  if answered < #requests then return end

  local members = {}
  for name, count in pairs(answers) do members[#members + 1] = string.format('"%s":%d', name, count) end
  local seconds, cpu_ms = (now_ms() - started_at_ms) / 1000, (os.clock() - started_at_cpu) * 1000
  local summary = '{"startedAtMs":%.3f,"seconds":%.6f,"cpuMs":%.3f,"answers":{%s}}'
  print(summary:format(started_at_ms, seconds, cpu_ms, table.concat(members, ',')))
  -- Left alone, wrk would sit out its whole duration.
  io.stdout:flush()
  os.exit(0)
end
