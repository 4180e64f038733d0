package use

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/calendar"
)

func TestOneModelIsOneType(t *testing.T) {
	created := calendar.CreateEventResult{ID: 1, Start: "noon", Where: &calendar.Video{URL: "u"}}
	out, err := calendar.ListEventsResult{Result: []calendar.Event{created}}.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"result":[{"id":1,"start":"noon","where":{"kind":"video","url":"u"}}]}`, string(out))
	assert.NoError(t, calendar.Agenda.Err())
}

func TestATagIsWrittenUnlessItCameWithout(t *testing.T) {
	raw, err := calendar.CreateEventTool.EncodeArguments(&calendar.CreateEventArgs{Seats: 1, Where: &calendar.Room{}})
	require.NoError(t, err)
	assert.JSONEq(t, `{"kind":"room","name":""}`, raw.Get("where").String())

	const untagged = `{"start":"","seats":1,"where":{"name":"A"},"hostCallId":"x"}`
	args, err := calendar.CreateEventTool.DecodeArguments(wire.MustRaw(untagged))
	require.NoError(t, err)
	raw, err = calendar.CreateEventTool.EncodeArguments(args)
	require.NoError(t, err)
	assert.JSONEq(t, untagged, raw.String())
}
