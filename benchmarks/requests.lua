-- For wrk: send a file's lines in turn. A line is a path, or a body of events with @ where a fresh number goes.
local lines, at = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do lines[#lines + 1] = line end
end

function request()
  at = at + 1
  local line = lines[at % #lines + 1]
  if line:sub(1, 1) == "/" then return wrk.format("GET", line) end
  return wrk.format("POST", "/v1/events", nil, (line:gsub("@", at)))
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e6, failed)
end
