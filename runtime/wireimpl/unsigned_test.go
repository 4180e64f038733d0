package wireimpl

import (
	"testing"

	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

func TestAnUnsignedIntegerIsReadExactlyHoweverItIsSpelled(t *testing.T) {
	for text, want := range map[string]uint64{
		"-0": 0, "1.0": 1, "9223372036854775808": 1 << 63, "9999999999999999999": 9999999999999999999, "1e19": 1e19,
		"0.0095E21": 95e17, "184467440737095516150e-1": 1<<64 - 1, "1844674407370955161.5e1": 1<<64 - 1,
	} {
		if got, ok := jsonvalue.Uint(text); got != want || !ok {
			t.Errorf("%s reads as %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"-1", "0.5", "18446744073709551616", "1.9e19", "1e20", "-1e19", "10000000000000000000.5", "1e999999999999999999999"} {
		if got, ok := jsonvalue.Uint(text); ok {
			t.Errorf("%s reads as %d", text, got)
		}
	}
}
