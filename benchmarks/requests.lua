-- For wrk: send a file's lines in turn, "once" or "again" and again.
-- A line is a path, or a body of events with @ where a fresh number goes.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int, moment *);")

local function now()
  local moment = ffi.new("moment")
  ffi.C.clock_gettime(1, moment)
  return tonumber(moment.seconds) + tonumber(moment.nanoseconds) / 1e9
end

local lines, at, once, worker = {}, 0

function setup(thread) worker = thread end

function init(arguments)
  for line in io.lines(arguments[1]) do lines[#lines + 1] = line end
  once = arguments[2] == "once"
  started = now()
end

function request()
  at = at + 1
  -- wrk itself would go on counting time until its duration is over.
  if once and at == #lines then
    seconds = now() - started
    wrk.thread:stop()
  end
  local line = lines[at % #lines + 1]
  if line:sub(1, 1) == "/" then return wrk.format("GET", line) end
  return wrk.format("POST", "/v1/events", nil, (line:gsub("@", at)))
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, worker:get("seconds") or summary.duration / 1e6, latency:percentile(50) / 1e6, failed)
end
