package tool_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type window struct {
	Size int `json:"size" default:"20" minimum:"1" maximum:"100"`
}

type ticketQuery struct {
	State  string         `json:"state" enum:"open, closed" default:"open" doc:"Which tickets." title:"State"`
	Owner  *string        `json:"owner" minLength:"2" maxLength:"4" pattern:"^[a-zé]+$" example:"ann"`
	Rank   *uint8         `json:"rank" enum:"1,2" default:"2"`
	Labels []string       `json:"labels" enum:"a,b,c" default:"a,b" maxItems:"2" uniqueItems:"true"`
	Weight float64        `json:"weight,omitempty" exclusiveMinimum:"0" multipleOf:"0.1" deprecated:"true"`
	Notes  map[string]int `json:"notes" required:"false" maxProperties:"1"`
	Sure   *bool          `json:"sure" required:"true"`
	Window window         `json:"window,omitzero"`
}

func TestTagsArePublished(t *testing.T) {
	x := plain[ticketQuery]()
	require.NoError(t, x.Err())
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["sure"],"properties":{
		"state":{"type":"string","title":"State","description":"Which tickets.","default":"open","enum":["open","closed"]},
		"owner":{"type":"string","minLength":2,"maxLength":4,"pattern":"^[a-zé]+$","examples":["ann"]},
		"rank":{"type":"integer","minimum":0,"maximum":255,"enum":[1,2],"default":2},
		"labels":{"type":"array","items":{"type":"string","enum":["a","b","c"]},"default":["a","b"],"maxItems":2,"uniqueItems":true},
		"weight":{"type":"number","exclusiveMinimum":0,"multipleOf":0.1,"deprecated":true},
		"notes":{"type":"object","additionalProperties":{"type":"integer"},"maxProperties":1},
		"sure":{"type":"boolean"},
		"window":{"type":"object","additionalProperties":false,"properties":{"size":{"type":"integer","default":20,"minimum":1,"maximum":100}}}}}`,
		x.Definition().InputSchema.String())
}

func TestDefaultsAreFilledInAfreshForEachCall(t *testing.T) {
	x := plain[ticketQuery]()
	want := ticketQuery{State: "open", Rank: new(uint8(2)), Labels: []string{"a", "b"}, Sure: new(true), Window: window{20}}
	for _, arguments := range []string{`{"sure":true}`, `{"sure":true,"rank":null,"owner":null,"window":{}}`} {
		in, err := x.DecodeArguments(wire.MustRaw(arguments))
		require.NoError(t, err)
		require.Equal(t, want, in)
		in.Labels[0], *in.Rank = "changed", 9
	}
	in, err := x.DecodeArguments(wire.MustRaw(`{"sure":false,"state":"closed","labels":[],"owner":"éééé","weight":0.3}`))
	require.NoError(t, err)
	assert.Equal(t, "closed", in.State)
	assert.Empty(t, in.Labels)
}

func TestTagsAreEnforced(t *testing.T) {
	x := plain[ticketQuery]()
	for member, pointer := range map[string]string{
		`"state":"merged"`:      "/state",
		`"state":null`:          "/state",
		`"owner":"a"`:           "/owner",
		`"owner":"abcde"`:       "/owner",
		`"owner":"AB"`:          "/owner",
		`"rank":3`:              "/rank",
		`"labels":["a","d"]`:    "/labels/1",
		`"labels":["a","a"]`:    "/labels",
		`"weight":0`:            "/weight",
		`"weight":0.25`:         "/weight",
		`"notes":{"a":1,"b":2}`: "/notes",
		`"window":{"size":0}`:   "/window/size",
		`"window":{"size":101}`: "/window/size",
	} {
		_, err := x.DecodeArguments(wire.MustRaw(`{"sure":true,` + member + `}`))
		assert.ErrorContains(t, err, pointer, member)
	}
	_, err := x.DecodeArguments(wire.MustRaw(`{"sure":null}`))
	assert.ErrorContains(t, err, "/sure: ")
	_, err = x.EncodeArguments(ticketQuery{State: "merged", Sure: new(true)})
	assert.ErrorContains(t, err, "/state: ")

	counting := tool.For[struct{}, window]("t", "")
	assert.NotContains(t, counting.Definition().OutputSchema.String(), "default")
	_, err = counting.EncodeResult(window{101})
	assert.ErrorContains(t, err, "structured content: /size: ")
}

func TestAFloatDoesNotRoundOntoAnExclusiveBound(t *testing.T) {
	type open struct {
		A float64 `exclusiveMinimum:"0"`
		B float32 `exclusiveMaximum:"1"`
	}
	in, err := plain[open]().DecodeArguments(wire.MustRaw(`{"A":1e-400,"B":0.999999999}`))
	require.NoError(t, err)
	assert.Positive(t, in.A)
	assert.Less(t, in.B, float32(1))
	_, err = plain[open]().DecodeArguments(wire.MustRaw(`{"A":1,"B":1.0}`))
	assert.ErrorContains(t, err, "/B: ")
}

func TestFormatTagsAreEnforced(t *testing.T) {
	type formatted struct {
		DateTime *string  `format:"date-time"`
		Date     *string  `format:"date"`
		Time     *string  `format:"time"`
		Email    *string  `format:"email"`
		Hostname *string  `format:"hostname"`
		IPv4     *string  `format:"ipv4"`
		IPv6     *string  `format:"ipv6"`
		URI      *string  `format:"uri"`
		Link     *string  `format:"uri-reference"`
		UUID     *string  `format:"uuid"`
		Secret   *string  `format:"password"`
		Dates    []string `format:"date" required:"false"`
	}
	x := plain[formatted]()
	assert.JSONEq(t, `{"type":"string","format":"password"}`, x.Definition().InputSchema.Get("properties").Get("Secret").String())
	for name, values := range map[string][]string{ // The first is good, and the others are not.
		"DateTime": {`"2026-02-28t10:00:00.5+01:00"`, `"2026-02-30T10:00:00Z"`, `"2026-02-28T1:00:00Z"`, `"2026-02-28"`},
		"Date":     {`"2024-02-29"`, `"2026-02-29"`, `""`},
		"Time":     {`"23:59:59Z"`, `"24:00:00Z"`},
		"Email":    {`"a.b+c@example.com"`, `"nobody"`, `"A <a@example.com>"`, `"a@b@example.com"`, `"a@example.com\n"`},
		"Hostname": {`"a-b.example"`, `"-a.example"`, `"a..b"`, `""`},
		"IPv4":     {`"127.0.0.1"`, `"::1"`, `"127.1"`},
		"IPv6":     {`"::1"`, `"127.0.0.1"`},
		"URI":      {`"urn:a:b"`, `"/a"`, `"https://example.com/a b"`},
		"Link":     {`"/a?b"`, `"%zz"`},
		"UUID":     {`"123e4567-E89b-12d3-a456-426614174000"`, `"123e4567e89b12d3a456426614174000"`},
		"Secret":   {`"anything"`},
		"Dates":    {`["2026-01-01"]`, `["2026-01-01","soon"]`},
	} {
		for i, value := range values {
			_, err := x.DecodeArguments(wire.MustRaw(`{"` + name + `":` + value + `}`))
			if i == 0 {
				assert.NoError(t, err, value)
			} else {
				assert.ErrorContains(t, err, "/"+name, value)
			}
		}
	}
	_, err := x.EncodeArguments(formatted{Email: new("nobody")})
	assert.ErrorContains(t, err, `/Email: expected a string in the format email, found "nobody"`)
}

// refusal infers a schema for T, which has one field, and returns the error with that field's tag.
func refusal[T any]() (string, error) {
	return string(reflect.TypeFor[T]().Field(0).Tag), plain[T]().Err()
}

type chain struct {
	F *chain `default:"{}"`
}

type boundedTree struct {
	F *boundedTree `minProperties:"1"`
}

func TestABadTagNamesItsField(t *testing.T) {
	refused := func(cause string) func(string, error) {
		return func(tag string, err error) {
			assert.ErrorContains(t, err, ".F: ", tag)
			assert.ErrorContains(t, err, cause, tag)
		}
	}
	refused(`minimum:"one": expected a number`)(refusal[struct {
		F int `minimum:"one"`
	}]())
	refused("does not apply")(refusal[struct {
		F string `minimum:"1"`
	}]())
	refused("does not apply")(refusal[struct {
		F int `json:",string" minimum:"1"`
	}]())
	refused("expected a count")(refusal[struct {
		F string `maxLength:"-1"`
	}]())
	refused("above the field's maximum of 5")(refusal[struct {
		F int `minimum:"6" maximum:"5"`
	}]())
	refused("above the field's maximum of 255")(refusal[struct {
		F uint8 `maximum:"256"`
	}]())
	refused(`multipleOf:"0"`)(refusal[struct {
		F int `multipleOf:"0"`
	}]())
	refused(`enum:"1,two": expected an integer`)(refusal[struct {
		F int `enum:"1,two"`
	}]())
	refused(`pattern:"("`)(refusal[struct {
		F string `pattern:"("`
	}]())
	refused("toolschema.Enforce")(refusal[struct {
		F string `pattern:"^(?!a)"`
	}]())
	refused(`default:"c"`)(refusal[struct {
		F string `enum:"a,b" default:"c"`
	}]())
	refused(`default:"soon"`)(refusal[struct {
		F time.Time `default:"soon"`
	}]())
	refused("has the format")(refusal[struct {
		F time.Time `format:"date"`
	}]())
	refused(`required:"yes"`)(refusal[struct {
		F int `required:"yes"`
	}]())
	refused("cannot have a default")(refusal[struct {
		F int `required:"true" default:"1"`
	}]())
	refused("could need itself")(refusal[chain]())
	refused("does not apply")(refusal[boundedTree]())
}
