-- A wrk script, for one thread, that sends the requests in a file round and round, several at a time on a connection.
-- Arguments: the file, as for send-once.lua, and how many to send without waiting for their answers.
-- At the end it prints {"seconds": [{"<HTTP status>": count}, ...], "broken": connections that failed}.
local ffi = require('ffi')
ffi.cdef [[
  typedef struct { long seconds; long microseconds; } bench_time;
  int gettimeofday(bench_time *time, void *zone);
]]

local groups, sent = {}, 0
local time, began = ffi.new('bench_time')
local flooder
local counts, second = {}, 0
-- The whole seconds so far. Global text, so that `done` can fetch it from the thread.
seconds = ''

function setup(thread) flooder = thread end

function init(args)
  local file, group = assert(io.open(args[1], 'rb')), {}
  for text in file:read('*a'):gmatch('%Z+') do
    group[#group + 1] = text
    if #group == tonumber(args[2]) then groups[#groups + 1], group = table.concat(group), {} end
  end
  file:close()
end

function request()
  sent = sent % #groups + 1
  return groups[sent]
end

function response(status)
  ffi.C.gettimeofday(time, nil)
  local now = tonumber(time.seconds) + tonumber(time.microseconds) / 1e6
  began = began or now
  while second < math.floor(now - began) do
    local members = {}
    for code, count in pairs(counts) do members[#members + 1] = string.format('"%d":%d', code, count) end
    seconds, counts, second = seconds .. ',{' .. table.concat(members, ',') .. '}', {}, second + 1
  end
  counts[status] = (counts[status] or 0) + 1
end

function done(summary)
  local broken = summary.errors.connect + summary.errors.read + summary.errors.write
  print(string.format('{"seconds":[%s],"broken":%d}', flooder:get('seconds'):sub(2), broken))
end
