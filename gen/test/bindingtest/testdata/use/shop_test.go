package use

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/shop"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestEveryShapeComesBack(t *testing.T) {
	const text = `{"placed":"2027-01-02T12:00:00Z","shipped":null,"host":"127.0.0.1","count":7,"serial":18446744073709551615,
		"priority":-1,"compare":"<=","ports":{"80":"web"},"at":[1,2,3,"top",true],"x-b":2,"x-a":1}`
	want := shop.Order{
		Placed: noon, Shipped: wire.Null[time.Time](), Host: new(netip.MustParseAddr("127.0.0.1")), Count: new(uint8(7)), Number: new(uint64(1<<64 - 1)),
		Priority: new(shop.PriorityMinus1), Compare: new(shop.OrderCompareLessEqual), Ports: map[string]string{"80": "web"},
		At:       &shop.Place{Latitude: 1, Longitude: 2, Item2: new(3.0), Item3: new("top"), Rest: []bool{true}},
		Matching: map[string]int64{"x-a": 1, "x-b": 2},
	}
	var got shop.Order
	require.NoError(t, json.Unmarshal([]byte(text), &got))
	assert.Equal(t, want, got)
	out, err := json.Marshal(want)
	require.NoError(t, err)
	assert.JSONEq(t, text, string(out))
	assert.EqualValues(t, "c++", shop.OrderCompareCPlusPlus)
}

func TestOwnTypesAreStillChecked(t *testing.T) {
	for text, want := range map[string]string{
		`{"placed":"1999-01-02T12:00:00Z"}`:             "/placed: expected a string that matches",
		`{"placed":"2 o'clock"}`:                        "/placed: expected a value of time.Time",
		`{"placed":"2027-01-02T12:00:00Z","count":101}`: "/count: expected at most 100",
		`{"placed":"2027-01-02T12:00:00Z","count":-1}`:  "/count: expected a value of uint8",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(text), new(shop.Order)), want)
	}
}

func TestTheEncoderRefusesWhatTheSchemaDoes(t *testing.T) {
	var twice wire.Extra
	twice.Set("x-a", wire.MustRaw("1"))
	for want, order := range map[string]shop.Order{
		"/placed: expected a string that matches": {},
		"/count: expected at most 100":            {Placed: noon, Count: new(uint8(101))},
		"/at/2: expected":                         {Placed: noon, At: &shop.Place{Item3: new("top")}},
		"/at/3: expected":                         {Placed: noon, At: &shop.Place{Item2: new(1.0), Rest: []bool{true}}},
		`"web"`:                                   {Placed: noon, Ports: map[string]string{"web": "80"}},
		`"y-a"`:                                   {Placed: noon, Matching: map[string]int64{"y-a": 1}},
		`a duplicate of "x-a"`:                    {Placed: noon, Matching: map[string]int64{"x-a": 1}, Extra: twice},
	} {
		assert.ErrorContains(t, order.Validate(), want)
	}
}
