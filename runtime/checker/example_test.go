package checker_test

import (
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

func Example() {
	schema, err := checker.Compile(`{"properties":{"seats":{"items":{"enum":["aisle","window"]}}}}`, checker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Check(`{"seats":["aisle","wing"]}`))
	// Output: /seats/1: expected "aisle" or "window", found the string "wing"
}

func ExampleSet_Lazy() {
	schemas := checker.NewSet(`{"$defs":{"Port":{"type":"integer","maximum":65535}}}`, checker.Options{})
	port := schemas.Lazy("#/$defs/Port")

	fmt.Println(port.Check(`70000`))
	// Output: expected at most 65535, found the number 70000
}
