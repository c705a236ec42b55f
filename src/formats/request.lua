-- Admitted requests in Redis, as queue messages and as reservations. The twin of request.ts.

local function requestLine(id, buyer, sku, quantity, channel, trace)
  return table.concat({ id, buyer, sku, quantity, channel, trace }, '\t')
end

-- The fields and values of a stream message, as XADD takes them.
local function messageFields(saleId, lines)
  return 'sale', saleId, 'requests', table.concat(lines, '\n')
end

local function reservationValue(admittedAt, line)
  return string.format('%d\t', admittedAt) .. line
end

-- Returns the buyer, the SKU and the quantity. The scripts need none of the other fields.
local function parseReservation(value)
  local buyer, sku, quantity = string.match(value, '^%d+\t[^\t]+\t([^\t]+)\t([^\t]+)\t(%d+)')
  return buyer, sku, tonumber(quantity)
end
