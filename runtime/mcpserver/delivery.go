package mcpserver

import (
	"context"
	"strings"
	"time"
)

// Delivery is what a transport knows about a request, beyond the message. Every
// field is optional.
type Delivery struct {
	// Header is the header of the HTTP request. See [HeaderFrom].
	Header map[string][]string
	// Address is the client's network address, as "host:port". Anonymous clients
	// of one host count as one for [WithMaxParked].
	Address string
	// Replica names this process among the replicas that share a store. See
	// [WaitingAt].
	Replica string
	// Claim records id for ttl, and reports whether no replica had done so. It
	// makes each round of a repeatable handler single-use across replicas. Without
	// it, the server keeps that record in its own memory.
	Claim func(ctx context.Context, id string, ttl time.Duration) (first bool, err error)
}

type deliveryKey struct{}

// ContextWithDelivery is for transports. It returns a context that carries d.
func ContextWithDelivery(ctx context.Context, d *Delivery) context.Context {
	return context.WithValue(ctx, deliveryKey{}, d)
}

func deliveryFrom(ctx context.Context) Delivery {
	d, _ := ctx.Value(deliveryKey{}).(*Delivery)
	return orZero(d)
}

// AddressFrom returns the network address of the call's client as "host:port", or ""
// if the transport has none. Behind a proxy it is the proxy's.
func AddressFrom(ctx context.Context) string { return deliveryFrom(ctx).Address }

// HeaderFrom returns a header of the HTTP request that began the call, with
// repeated lines joined by ", ". It returns "" if there is no such header, as on
// transports other than HTTP.
func HeaderFrom(ctx context.Context, name string) string {
	for key, values := range deliveryFrom(ctx).Header {
		if strings.EqualFold(key, name) {
			return strings.Join(values, ", ")
		}
	}
	return ""
}
