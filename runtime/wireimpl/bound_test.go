package wireimpl_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func TestABoundIsComparedWithTheLiteral(t *testing.T) {
	type D = *wireimpl.Decoder
	atMost100 := func(d D) float64 { return d.Maximum(d.Float(), 100, "100") }
	notNegative := func(d D) float64 { return d.Minimum(d.Float(), 0, "0") }
	positive := func(d D) float64 { return d.ExclusiveMinimum(d.Float(), math.SmallestNonzeroFloat64, "0") }
	belowMinus1 := func(d D) float64 { return d.ExclusiveMaximum(d.Float(), math.Nextafter(-1, -2), "-1") }
	for _, c := range []struct {
		read        func(D) float64
		text, fault string
		want        float64
	}{
		{atMost100, " 100.0 ", "", 100},
		{atMost100, "0.01E+4", "", 100},
		{atMost100, "99.999999999999999999", "", 100},
		{atMost100, "100.000000000000001", "expected at most 100, found the number 100.000000000000001", 0},
		{atMost100, "1e3", "expected at most 100", 0},
		{atMost100, "true", "expected a number", 0},
		{notNegative, "-0.0", "", 0},
		{notNegative, "-1e-400", "expected at least 0", 0},
		{positive, "1e-99999999999999999999999", "", math.SmallestNonzeroFloat64},
		{positive, "0e7", "expected more than 0", 0},
		{belowMinus1, "-1.00000000000000000001", "", math.Nextafter(-1, -2)},
		{belowMinus1, "-10e-1", "expected less than -1", 0},
		{belowMinus1, "-0.99999999999999999999", "expected less than -1", 0},
	} {
		codec := wire.Codec[float64]{Decode: c.read}
		got, err := codec.Unmarshal([]byte(c.text))
		if c.fault == "" && (err != nil || got != c.want) || c.fault != "" && (err == nil || !strings.Contains(err.Error(), c.fault)) {
			t.Errorf("%s: got %v and the error %v, want %v and %q", c.text, got, err, c.want, c.fault)
		}
	}
	if got, err := (wire.Codec[float64]{Decode: atMost100}).Unmarshal([]byte("101"), wire.Lenient()); got != 101 || err != nil {
		t.Errorf("lenient decoding gave %v and the error %v", got, err)
	}
}
