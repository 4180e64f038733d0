package redistasks

import "github.com/redis/go-redis/v9"

const (
	// formatVersion is in every task's hash. A replica leaves a task of another
	// version alone, and does not take it for a missing one.
	formatVersion = "1"

	// All replicas read as one consumer, so the dead leave none behind. It is the
	// attempt in a task's hash that says who holds it.
	group, consumer = "runners", "runner"
)

// newScript puts what the scripts share before a script's own text.
func newScript(body string) *redis.Script {
	return redis.NewScript(`
local format, group, consumer = '` + formatVersion + `', '` + group + `', '` + consumer + `'
local function push(list, first, second)
	list[#list + 1] = first
	list[#list + 1] = second
	return list
end
local function dequeue(entries)
	if #entries == 0 then return end
	redis.call('XACK', KEYS[1], group, unpack(entries))
	redis.call('XDEL', KEYS[1], unpack(entries))
end` + body)
}
