package redistasks

// A task's key holds these fields, with a space after each but the last:
//
//	FORMAT VERSION ATTEMPT LOSSES ENTRY EXPIRES OWNER STATE
//
// ENTRY is the id of its entry in the queue. The last three are its body, which the
// entry repeats, so that whoever reads a new entry needs nothing else to run the task.

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
)

const (
	// formatVersion is in every record and entry. A replica leaves a task of another
	// version alone, and does not take it for a missing one.
	formatVersion = "1"
	// noEntry is the entry of a final task.
	noEntry = "-"

	// All replicas read as one consumer, so the dead leave none behind. It is a
	// task's attempt that says who holds it.
	group, consumer = "runners", "runner"
)

func body(r tasks.Record) string {
	return strconv.FormatInt(r.Expires.UnixMilli(), 10) + " " + r.Owner + " " + string(r.State)
}

func parseRecord(id, stored string) (tasks.Record, error) {
	fields := strings.SplitN(stored, " ", 8)
	if fields[0] != formatVersion {
		return tasks.Record{}, fmt.Errorf("a task has format version %.20s, and this replica reads version %s", fields[0], formatVersion)
	}
	if len(fields) < 8 {
		return tasks.Record{}, errors.New("a stored task is cut short")
	}
	var damage error
	number := func(i int) int64 {
		n, err := strconv.ParseInt(fields[i], 10, 64)
		if err != nil {
			damage = fmt.Errorf("reading a stored task: %w", err)
		}
		return n
	}
	r := tasks.Record{
		ID: id, Version: number(1), Attempt: number(2), Losses: number(3), Final: fields[4] == noEntry,
		Expires: time.UnixMilli(number(5)), Owner: fields[6], State: []byte(fields[7]),
	}
	return r, damage
}

// newScript puts what the scripts share before a script's own text. The first key of
// those that change the queue is the queue.
func newScript(text string) *redis.Script {
	return redis.NewScript(`
local format, none, group, consumer = '` + formatVersion + `', '` + noEntry + `', '` + group + `', '` + consumer + `'
-- parse returns a record's version, attempt, losses, entry and expiry, or nothing for another format.
local function parse(record) return string.match(record or '', '^` + formatVersion + ` (%d+) (%d+) (%d+) (%S+) (%d+)') end
local function head(key) return parse(redis.call('GETRANGE', key, '0', '127')) end
-- nextAttempt voids a task's lease, and returns its new record.
local function nextAttempt(key, lost)
	local record = string.gsub(redis.call('GET', key), '^%d+ (%d+) (%d+) (%d+)', function(version, attempt, losses)
		return table.concat({format, version + 1, attempt + 1, losses + lost}, ' ')
	end)
	redis.call('SET', key, record, 'KEEPTTL')
	return record
end
local function push(list, first, second)
	list[#list + 1] = first
	list[#list + 1] = second
	return list
end
local function dequeue(entries)
	if #entries == 0 then return end
	redis.call('XACK', KEYS[1], group, unpack(entries))
	redis.call('XDEL', KEYS[1], unpack(entries))
end` + text)
}
