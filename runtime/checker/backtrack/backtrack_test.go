package backtrack_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/checker"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack"
)

func Example() {
	schema, err := checker.Compile(`{"pattern":"^(?!tmp)"}`, checker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Check(`"tmp/a"`))
	// Output: expected a string that matches ^(?!tmp), found the string "tmp/a"
}

func TestExponentialBacktrackingMeetsALimit(t *testing.T) {
	schema, err := checker.Compile(`{"items":{"not":{"pattern":"^(?=a)(a|aa)+$"}}}`, checker.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// One match that would never end, and very many that would each end in time.
	for _, c := range []struct{ length, count int }{{200, 0}, {26, 5000}} {
		item := `"` + strings.Repeat("a", c.length) + `!"`
		if err := schema.Check("[" + strings.Repeat(item+",", c.count) + item + "]"); !errors.Is(err, checker.ErrLimit) {
			t.Errorf("%d letters: got %v", c.length, err)
		}
	}
}
