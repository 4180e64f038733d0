package replica

import (
	"container/list"
	"time"
)

// expiring is a map that knows which entry was renewed longest ago. A replica
// that runs alone gives all entries of one map the same lifetime, so that one expires first.
type expiring[V any] struct {
	byKey map[string]*expiringEntry[V]
	order list.List
}

type expiringEntry[V any] struct {
	key    string
	value  V
	expiry time.Time
	order  *list.List
	place  *list.Element
}

func (x *expiring[V]) add(key string, value V) *expiringEntry[V] {
	if x.byKey == nil {
		x.byKey = map[string]*expiringEntry[V]{}
	}
	e := &expiringEntry[V]{key: key, value: value, order: &x.order}
	e.place = x.order.PushBack(e)
	x.byKey[key] = e
	return e
}

func (x *expiring[V]) remove(e *expiringEntry[V]) {
	x.order.Remove(e.place)
	if delete(x.byKey, e.key); len(x.byKey) == 0 {
		x.byKey = nil // a map never gives its buckets back
	}
}

func (x *expiring[V]) oldest() *expiringEntry[V] {
	if front := x.order.Front(); front != nil {
		return front.Value.(*expiringEntry[V])
	}
	return nil
}

func (e *expiringEntry[V]) expireAt(at time.Time) {
	e.expiry = at
	e.order.MoveToBack(e.place)
}

// all returns the entries, oldest first.
func (x *expiring[V]) all() []*expiringEntry[V] {
	entries := make([]*expiringEntry[V], 0, len(x.byKey))
	for place := x.order.Front(); place != nil; place = place.Next() {
		entries = append(entries, place.Value.(*expiringEntry[V]))
	}
	return entries
}
