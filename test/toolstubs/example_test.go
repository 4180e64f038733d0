package toolstubs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/test/toolstubs/stubs"
)

func Example() {
	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, searchServer())
	if err != nil {
		log.Fatal(err)
	}
	out, err := mcpclient.CallTool(ctx, c, stubs.SearchTool, &stubs.SearchArgs{Q: "gears", Page: new(int64(2))})
	fmt.Println(out.GetLast(), err, stop())
	// Output: 2 <nil> <nil>
}
