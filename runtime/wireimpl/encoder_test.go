package wireimpl_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// member writes {"k":…} around a value.
func member(value writer) writer {
	return func(e *wireimpl.Encoder) {
		if e.BeginObject() {
			e.Key("k")
			value(e)
			e.EndObject()
		}
	}
}

func extra(pairs ...string) (x wire.Extra) {
	for i := 0; i < len(pairs); i += 2 {
		x.Set(pairs[i], wire.MustRaw(pairs[i+1]))
	}
	return x
}

func TestEncoder(t *testing.T) {
	type E = *wireimpl.Encoder
	writeInt := (*wireimpl.Encoder).Int
	for _, c := range []struct {
		write           writer
		strict, lenient string // lenient is empty where it is the same
	}{
		{func(e E) { e.String("<\"\\\n\r\x00\x7fé\xff") }, `{"k":"<\"\\\n\r\u0000` + "\x7fé\uFFFD\"}", ""},
		{func(e E) { e.Float(1e-7) }, `{"k":1e-7}`, ""},
		{func(e E) { e.Float(math.NaN()) }, `/k: expected a finite number, found NaN`, ""},
		{func(e E) { e.Float(math.Inf(-1)) }, `/k: expected a finite number, found -Inf`, ""},
		{func(e E) { e.Number("1,2") }, `/k: expected the literal of a number, found "1,2"`, ""},
		{func(e E) { e.Integer("") }, `/k: expected the literal of a number, found ""`, ""},
		{func(e E) { e.Integer("1e400") }, `{"k":1e400}`, ""},
		{func(e E) { e.Integer("1.5") }, `/k: expected an integer, found the number 1.5`, ""},
		{func(e E) { e.Base64("aGk=") }, `{"k":"aGk="}`, ""},
		{func(e E) { e.Base64("a\"\n") }, `/k: expected padded standard base64, found the string "a\"\n"`, `{"k":"a\"\n"}`},
		{func(e E) { wire.Raw{}.EncodeWire(e) }, `/k: expected a JSON value, found nothing`, ""},
		{func(e E) { wire.RequestID{}.EncodeWire(e) }, `/k: expected a request id, found nothing`, ""},
		{func(e E) { wire.ProgressToken{}.EncodeWire(e) }, `/k: expected a progress token, found nothing`, ""},
		{func(e E) { e.UnknownVariant("Block", `{}`) }, `/k: expected a known variant of Block, found the unknown variant`, `{"k":{}}`},
		{func(e E) { wireimpl.EncodeMap(e, nil, writeInt) }, `{"k":{}}`, ""},
		{func(e E) { wireimpl.EncodeMap(e, map[string]int64{"b": 1, "a{": 2, "\xff": 3}, writeInt) }, "{\"k\":{\"a{\":2,\"b\":1,\"\uFFFD\":3}}", ""},
		{func(e E) { wireimpl.EncodeMap(e, map[string]int64{"\xfe": 1, "\xff": 2}, writeInt) }, "/k/\uFFFD: expected each member once, found a duplicate of \"\uFFFD\"", ""},
		{func(e E) {
			wireimpl.EncodeOrdered(e, wire.Map[int64]{{Key: "b", Value: 1}, {Key: "a", Value: 2}}, writeInt)
		}, `{"k":{"b":1,"a":2}}`, ""},
		{func(e E) {
			wireimpl.EncodeOrdered(e, wire.Map[int64]{{Key: "b", Value: 1}, {Key: "a", Value: 2}, {Key: "b", Value: 3}}, writeInt)
		}, `/k/b: expected each member once, found a duplicate of "b"`, ""},
		{func(e E) { noteCodec.Encode(e, nil) }, `{"k":{"type":"note","text":""}}`, ""},
		{note{Extra: extra("text", "1", "size", "2", "a\n", "3")}.EncodeWire, `{"k":{"type":"note","text":"","a\n":3}}`, ""},
		{note{Extra: extra("secret", "1")}.EncodeWire, `/k/secret: expected no member "secret" here, found one`, ""},
		{func(e E) {
			e.BeginObject()
			e.Closed(wireimpl.Extra(extra("text", "1", "x", "2")), noteMembers)
			e.EndObject()
		}, `/k/x: expected only declared members, found the unknown member "x"`, `{"k":{"x":2}}`},
		{func(e E) {
			e.Recheck(func() { e.Literal(`{"type":"note"}`) }, new(note).DecodeWire)
		}, `/k/text: expected the required member "text", found it missing`, `{"k":{"type":"note"}}`},
		{func(e E) {
			e.Recheck(func() { e.Literal(`{"size":true}`) }, new(note).DecodeWire)
		}, `/k/size: expected an integer, found true`, `{"k":{"size":true}}`},
	} {
		if c.lenient == "" {
			c.lenient = c.strict
		}
		v := member(c.write)
		data, err := wire.Marshal(v)
		equal(t, "Marshal", outcome(data, err), c.strict)
		equal(t, "Validate", outcome(data, wire.Validate(v)), c.strict)
		equal(t, "lenient", outcome(wire.Marshal(v, wire.Lenient())), c.lenient)

		appended, err := wire.Append([]byte(`["x",`), v)
		equal(t, "Append", string(appended), `["x",`+string(data))
		equal(t, "Append", outcome(data, err), c.strict)
	}
}

func TestNothingIsNoValue(t *testing.T) {
	const want = "expected a value, found nothing"
	equal(t, "nil", outcome(wire.Marshal(nil)), want)
	equal(t, "nil pointer", outcome(wire.Marshal((*note)(nil))), want)
	equal(t, "into a nil pointer", outcome("", wire.Unmarshal([]byte("{}"), (*note)(nil))), "expected a value to decode into, found nil")
	equal(t, "silent", outcome(wire.Marshal(writer(func(*wireimpl.Encoder) {}))), want)
	equal(t, "into nil", outcome("", wire.Unmarshal([]byte("1"), nil)), "expected a value to decode into, found nil")
}

func TestEncodingACycleEnds(t *testing.T) {
	replies := make([]note, 2)
	replies[0].Replies, replies[1].Replies = replies, replies
	if err := wire.Validate(replies[0]); !errors.Is(err, wire.ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}

func TestMarshalledBytesBelongToTheCaller(t *testing.T) {
	for _, size := range []int{10, 2 << 20} {
		text := strings.Repeat("a", size)
		first, _ := wire.Marshal(note{Text: text})
		equal(t, "second", wire.Validate(note{Text: strings.Repeat("b", size)}), nil)
		equal(t, "first", string(first), `{"type":"note","text":"`+text+`"}`)
	}
}

func TestExtraNeverDuplicatesADeclaredMember(t *testing.T) {
	const head = `{"type":"note","text":""`
	title := extra("title", `"extra"`)
	for _, c := range []struct {
		v        note
		revision wire.Revision
		want     string
	}{
		{note{Extra: title}, older, head + `,"title":"extra"}`},
		{note{Extra: title}, newer, head + `}`},
		{note{Extra: title}, "", head + `,"title":"extra"}`},
		{note{Extra: title, Title: new("own")}, older, head + `,"title":"extra"}`},
		{note{Extra: title, Title: new(`{"\`), Data: wire.MustRaw(`["]"]`)}, "", head + `,"title":"{\"\\","data":["]"]}`},
		{note{Extra: title, Data: wire.MustRaw(`{"title":1}`)}, "", head + `,"data":{"title":1},"title":"extra"}`},
		{note{Title: new(""), Replies: []note{{Extra: title}}}, "", head + `,"title":"","replies":[` + head + `,"title":"extra"}]}`},
	} {
		equal(t, string(c.revision), outcome(wire.Marshal(c.v, wire.ForRevision(c.revision))), c.want)
	}
}

func TestRevisionErrors(t *testing.T) {
	type E = *wireimpl.Encoder
	for want, write := range map[string]writer{
		"/k: revision 2024-11-05 does not allow variant Audio":        func(e E) { e.RefuseVariant("Audio") },
		"/k: revision 2024-11-05 requires member k, which is not set": func(e E) { e.RefuseMissing("k") },
		"/k: revision 2024-11-05 does not allow type Task":            func(e E) { e.Enter(revisions, onlyNewer, "Task") },
		"/k: revision 2024-11-05 expects an object, found an array": func(e E) {
			e.Enter(revisions, 3, "T")
			e.Literal("[]")
			equal(t, "another revision's rule", e.BeginRule(onlyNewer), false)
			if e.BeginRule(1) {
				e.RawKind("[]", wire.KindObject)
				e.EndRule()
			}
		},
	} {
		err := wire.Validate(member(write), wire.ForRevision(older))
		equal(t, "message", outcome("", err), want)
		if refusal, ok := errors.AsType[*wire.RevisionError](err); !ok || refusal.Pointer != "/k" || refusal.Revision != older {
			t.Errorf("%s: got %#v", want, err)
		}
	}

	err := read(`{}`, func(d *wireimpl.Decoder) { d.Enter(revisions, onlyNewer, "Task") }, wire.ForRevision(older))
	equal(t, "decoding", outcome("", err), "revision 2024-11-05 does not allow type Task")
	equal(t, "unknown revision", outcome(wire.Marshal(note{}, wire.ForRevision("soon"))),
		`expected the revision 2024-11-05 or 2025-06-18, found "soon"`)
}
