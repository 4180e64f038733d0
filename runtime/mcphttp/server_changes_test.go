package mcphttp_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

// feedOnly is a store of which a stateless request needs no more than the feed.
type feedOnly struct {
	mcphttp.Store
	receive func(mcphttp.Notice)
}

func (f *feedOnly) Subscribe(receive func(mcphttp.Notice)) func() {
	f.receive = receive
	return func() {}
}

func TestAListenLooksAgainAfterAGapInTheFeed(t *testing.T) {
	store := new(feedOnly)
	_, p := startFixture(t, mcphttp.WithStore(store))
	listen := p.Stateless("subscriptions/listen", "", `"notifications":{"resourceSubscriptions":["test:a"]}`)
	listen.Message()
	store.receive(mcphttp.Notice{Seq: 9, Data: "{}", Gap: true})
	assert.Contains(t, listen.Event().Data, `"uri":"test:a"`)
}

func TestAListenNeedsAnEventStream(t *testing.T) {
	_, p := startFixture(t)
	p.Stateless("subscriptions/listen", "", `"notifications":{}`, "Accept", "application/json").Refused(406, -32600)
}

func TestAResumedStreamHearsOfEachChangeOnce(t *testing.T) {
	s, p := startFixture(t)
	p = p.Open("2025-11-25")
	stream := p.Get("")
	stream.Event()
	require.NoError(t, stream.Body.Close())
	for range 1000 {
		s.ResourcesChanged()
	}
	s.ToolsChanged()
	resumed := p.Get(stream.LastID)
	for _, list := range []string{"resources", "tools"} {
		assert.Equal(t, fmt.Sprintf(`"notifications/%s/list_changed"`, list), resumed.Message().Get("method").String())
	}
}
