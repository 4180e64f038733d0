package wire_test

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

func ExampleRaw() {
	arguments := wire.MustRaw(`{"city": "Oslo", "account": 18446744073709551616, "days": 3.0}`)

	city, _ := arguments.Get("city").Text()
	fmt.Println(city, arguments.Get("account"), arguments.Get("units").IsZero())
	fmt.Println(arguments.Canonical())
	// Output:
	// Oslo 18446744073709551616 true
	// {"account":18446744073709551616,"city":"Oslo","days":3}
}

func ExampleRawOf() {
	type query struct {
		City string `json:"city"`
	}
	raw, err := wire.RawOf(query{City: "Oslo"})
	fmt.Println(raw, err)

	var back query
	err = raw.Decode(&back)
	fmt.Println(back.City, err)
	// Output:
	// {"city":"Oslo"} <nil>
	// Oslo <nil>
}

func ExampleRequestID() {
	var id wire.RequestID
	if err := wire.Unmarshal([]byte(`1.0`), &id); err != nil {
		fmt.Println(err)
	}
	fmt.Println(id, id.Equal(wire.IntID(1)), id.Equal(wire.StringID("1")))
	// Output: 1.0 true false
}

func ExampleError() {
	_, err := wire.ParseRaw([]byte(`{"content":[1,]}`))
	fmt.Println(err)
	if e, ok := errors.AsType[*wire.Error](err); ok {
		fmt.Println(e.Pointer, e.Offset, errors.Is(err, wire.ErrSyntax))
	}
	// Output:
	// /content/1: malformed JSON at offset 14: expected a value, found ']'
	// /content/1 14 true
}

func ExampleExtra() {
	var meta wire.Extra
	meta.Set("tenant", wire.MustRaw(`"acme"`))
	meta.Set("attempt", wire.MustRaw(`2`))
	for name, value := range meta.All() {
		fmt.Println(name, value)
	}
	// Output:
	// tenant "acme"
	// attempt 2
}

func ExampleMap() {
	var form wire.Map[string]
	form.Set("name", "Name")
	form.Set("email", "Email")
	form.Set("name", "Full name")
	for key, label := range form.All() {
		fmt.Println(key, label)
	}
	// Output:
	// name Full name
	// email Email
}

func ExampleLenient() {
	latin1 := []byte("\"caf\xe9\"")
	var name wire.Raw
	fmt.Println(wire.Unmarshal(latin1, &name))
	if err := wire.Unmarshal(latin1, &name, wire.Lenient()); err == nil {
		fmt.Printf("%+q\n", name)
	}
	// Output:
	// malformed JSON at offset 4: expected valid UTF-8, found the byte 0xe9
	// "\"caf\ufffd\""
}
