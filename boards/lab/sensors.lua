-- sensors.lua [ROUNDS]: writes a log of readings, and adds them up again. The demo and the guides profile it.

local function write_log(count)
	local lines = {}
	for i = 1, count do
		lines[i] = string.format("sensor%d=%d", i % 97, i)
	end
	return table.concat(lines, "\n")
end

local function sum_of_log(log)
	local sum = 0
	for value in log:gmatch("%w+=(%d+)") do
		sum = sum + tonumber(value)
	end
	return sum
end

for _ = 1, tonumber(arg[1]) or 20 do
	assert(sum_of_log(write_log(10000)) == 10000 * 10001 // 2)
end
