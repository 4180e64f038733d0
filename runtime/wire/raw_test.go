package wire_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestBuildingAndEditingRaw(t *testing.T) {
	raw, one := wire.MustRaw, wire.MustRaw(`1`)
	for _, c := range []struct {
		got  wire.Raw
		want string
	}{
		{raw(`{"\u0061": 0, "b": 1.0, "a": 2}`).With("a", one), `{"\u0061":1,"b":1.0}`},
		{raw(`{"a":0}`).With(`"`, one), `{"a":0,"\"":1}`},
		{wire.Raw{}.With("a", one), `{"a":1}`},
		{raw(`{"a":0,"a":1}`).Without("a"), `{}`},
		{raw(`{"a":{"b":0,"c":0},"d":{}}`).Merge(raw(`{"e":1,"a":{"b":1},"d":1}`)), `{"a":{"b":1,"c":0},"d":1,"e":1}`},
		{one.Merge(wire.Raw{}), `1`},
		{wire.ArrayOf(one, wire.Raw{}, wire.StringOf("\n")), `[1,"\n"]`},
		{wire.ObjectOf(wire.Map[wire.Raw]{{Key: "a"}, {Key: "b", Value: one}}), `{"b":1}`},
	} {
		equal(t, "text", c.got.String(), c.want)
	}
}

func TestDecodeReadsOnlyWhatASchemaWouldCheck(t *testing.T) {
	type embedded struct {
		Key string `json:"key"`
	}
	type order struct {
		embedded
		Amount   int              `json:"amount"`
		Parts    []*order         `json:"parts,omitempty"`
		ByName   map[string]order `json:"byName,omitempty"`
		Untagged int              `json:",omitempty"`
	}
	const empty = `{"key":"","amount":0`
	for in, want := range map[string]string{
		`{"amount":1,"Amount":5000}`:                   `{"key":"","amount":1}`,
		`{ "AMOUNT" : 5000 , "\u212aey":"a","KEY":""}`: empty + `}`,
		`{"parts":[{"Amount":5}]}`:                     empty + `,"parts":[` + empty + `}]}`,
		`{"byName":{"A":{"Amount":5}}}`:                empty + `,"byName":{"A":` + empty + `}}}`,
		`{"Untagged":1}`:                               empty + `,"Untagged":1}`,
		`{"untagged":1}`:                               `/untagged: expected the name "Untagged", or a json tag on that field, found "untagged"`,
		`{"amount":5000,"\u0061mount":1}`:              `/amount: expected each member once, found a duplicate of "amount"`,
		`{"other":[{"a":1,"a":1}]}`:                    `/other/0/a: expected each member once, found a duplicate of "a"`,
	} {
		var v order
		var held any = &v
		err := wire.MustRaw(in).Decode(&held)
		written, _ := json.Marshal(v)
		equal(t, in, outcome(written, err), want)
	}
}

func TestDecodeRefusesNumbersThatAreSlowToConvert(t *testing.T) {
	longest := strings.Repeat("7", 10_000)
	for in, refused := range map[string]bool{
		`{"Int":` + longest + `}`:        false,
		`{"Int":7` + longest + `}`:       true,
		`{"List":[7` + longest + `]}`:    true,
		`{"Rat":"1/` + longest + `"}`:    true,
		`{"Text":7` + longest + `}`:      false,
		`{"Rat":"1e-999"}`:               false,
		`{"Rat":"1\u0065999999"}`:        true,
		`{"Float":"0x1e5000"}`:           false,
		`{"Float":"0x1p+0_0_999999999"}`: true,
	} {
		var v struct {
			Int   *big.Int
			List  []big.Int
			Rat   *big.Rat
			Float *big.Float
			Text  json.RawMessage
		}
		err := wire.MustRaw(in).Decode(&v)
		equal(t, in, [2]bool{err != nil, errors.Is(err, wire.ErrLimit)}, [2]bool{refused, refused})
	}
}

func TestCanonicalTakesASmallMultipleOfTheText(t *testing.T) {
	zeros := "[" + strings.Repeat("0,", 200_000) + "0]"
	for in, want := range map[string]string{
		zeros:                                    zeros,
		nest(`{"b": `, zeros, ` ,"a":{ }}`, 900): nest(`{"a":{},"b":`, zeros, `}`, 900),
	} {
		raw := wire.MustRaw(in)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := raw.Canonical()
		runtime.ReadMemStats(&after)
		equal(t, "text", got.String(), want)
		if used := after.TotalAlloc - before.TotalAlloc; used > 4*uint64(len(in)) {
			t.Errorf("%d bytes took %d", len(in), used)
		}
	}
}
