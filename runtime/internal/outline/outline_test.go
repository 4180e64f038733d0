package outline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutline(t *testing.T) {
	for in, want := range map[string]string{
		`{"id":1,"method":"x","params":{`:                    `{"id":1,"method":`,
		"\ufeff { \"id\"  :  \"a, \\\"b}\" , \"error\" : 1}": `{"id":"a, \"b}","result":`,
		`{"result":{"id":1,"method":[{}]},"id":2}`:           `{"id":2,"result":`,
		`{"result":"\\","id":3}`:                             `{"id":3,"result":`,
		`{"method":1,"result":1}`:                            `{"method":`,
		`{"id":12`:                                           `{`,
		`{"id":1,"id":2}`:                                    `{`,
		`{"id":[1]}`:                                         `{`,
		`{"ids":1,"methods":2}`:                              `{`,
		`[{"id":1}]`:                                         `{`,
		`log: {"id":1}`:                                      `{`,
		`{} {"id":1}`:                                        `{`,
		`{"id":` + strings.Repeat("1", 2*maxID) + `}`:        `{`,
	} {
		var whole, bytewise, again Outline
		whole.Scan([]byte(in))
		for i := range len(in) {
			bytewise.Scan([]byte{in[i]})
		}
		again.Scan(whole.Head())
		for _, o := range []*Outline{&whole, &bytewise, &again} {
			require.Equal(t, want, string(o.Head()), in)
		}
	}
}
