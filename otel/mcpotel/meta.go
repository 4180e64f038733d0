package mcpotel

import (
	"context"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// carrier is a _meta object as a propagator reads and writes it.
type carrier struct{ meta wire.Raw }

func (c *carrier) Get(key string) string {
	value, _ := c.meta.Get(key).Text()
	return value
}

func (c *carrier) Set(key, value string) { c.meta = c.meta.With(key, wire.StringOf(value)) }

func (c *carrier) Keys() (keys []string) {
	for key := range c.meta.Members() {
		keys = append(keys, key)
	}
	return keys
}

// inject returns params with the trace's context in them.
func (in *instruments) inject(ctx context.Context, params wire.Raw) wire.Raw {
	propagator, ours := in.currentPropagator(), new(carrier)
	if propagator.Inject(ctx, ours); ours.meta.IsZero() {
		return params
	}
	// A gateway's params still have its own caller's context, of which no part may stay.
	meta := params.Get("_meta")
	for _, field := range propagator.Fields() {
		meta = meta.Without(field)
	}
	return params.With("_meta", meta.Merge(ours.meta))
}
