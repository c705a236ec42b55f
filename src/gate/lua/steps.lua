-- unpack fails at 8,000 values, so a long list goes to Redis in steps.
local STEP = 4000

local function inSteps(command, key, values)
  for from = 1, #values, STEP do
    redis.call(command, key, unpack(values, from, math.min(from + STEP - 1, #values)))
  end
end
