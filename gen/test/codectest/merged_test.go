package codectest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// position is a message or a result: its merged type, and its definition in one
// revision, which is empty if the revision lacks the method.
type position struct {
	goType, definition string
}

// positions pairs the merged package's method table with a revision's schema.
// It goes by the method's name on the wire, not by what the types are called.
func positions(t *testing.T, revision string) (all []position) {
	doc, definitions := difftest.Parse(t, published(t, revision)), schemaOf(t, revision).Definitions()
	byMethod := map[any]string{}
	for _, name := range sorted(definitions) {
		if !strings.HasPrefix(name, "Client") && !strings.HasPrefix(name, "Server") { // a union of one is spelled out
			byMethod[difftest.At(doc, definitions[name]+"/properties/method/const")] = name
		}
	}
	delete(byMethod, nil)
	seen, types := map[position]bool{}, difftest.ReadMethodTypes(t, "../../../generated/mcp/methods.go")
	for _, m := range mcp.Methods() {
		message := byMethod[m.Name]
		delete(byMethod, m.Name)
		all = append(all, position{types[m.Name].Message, message})
		result := position{goType: types[m.Name].Result, definition: strings.TrimSuffix(message, "Request") + "Result"}
		if definitions[result.definition] == "" {
			result.definition = "EmptyResult"
		}
		if message != "" && !m.Notification && !seen[result] {
			seen[result] = true
			all = append(all, result)
		}
	}
	require.Empty(t, byMethod, "the merged package lacks these methods")
	if definitions["InputRequiredResult"] != "" {
		all = append(all, position{goType: "InputRequiredResult", definition: "InputRequiredResult"})
	}
	return all
}

func TestMergedValuesAreRefusedOrExact(t *testing.T) {
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			var sent, tried int
			for _, p := range positions(t, revision) {
				if p.definition == "" {
					checkFilled(t, revision, p, 0)
					continue
				}
				// Some messages have many members to refuse, so each is tried until enough were sent.
				goal := sent + 20*difftest.Rounds()
				for batch := 0; sent < goal; batch++ {
					require.Less(t, batch, 50*difftest.Rounds(), "%s is nearly always refused", p.goType)
					n, of := checkFilled(t, revision, p, batch)
					sent, tried = sent+n, tried+of
				}
			}
			t.Logf("%d of %d values were sent", sent, tried)
			assert.Greater(t, 3*sent, tried)
			assert.Less(t, sent, tried, "nothing was refused")
		})
	}
}

// checkFilled encodes a batch of random values of one merged type for one revision.
func checkFilled(t *testing.T, revision string, p position, batch int) (sent, tried int) {
	const size = 25
	schema := schemaOf(t, revision)
	var requests, rereads []probe.Request
	for i := range size {
		request := probe.Request{Package: merged, Type: p.goType, Source: probe.Plausible, Seed: uint64(batch*size + i)}
		forPeer := request
		forPeer.Encode.Revision = revision
		requests = append(requests, request, forPeer)
	}
	replies := builtIn.Do(t, requests...)
	for i := 0; i < len(replies); i += 2 {
		whole, forPeer := replies[i], replies[i+1]
		if whole.Encode != nil && forPeer.Encode != nil {
			continue // invalid in every revision
		}
		if tried++; forPeer.Encode != nil {
			require.True(t, forPeer.Encode.Refusal, "%s %s: %v is no typed refusal", p.goType, whole.Out, forPeer.Encode)
			require.Contains(t, forPeer.Encode.Text, revision)
			continue
		}
		require.NotEmpty(t, p.definition, "the revision has no such method: %s", forPeer.Out)
		require.NoError(t, schema.Validate(t, schema.Definitions()[p.definition], forPeer.Out), "%s", forPeer.Out)
		rereads = append(rereads, probe.Request{
			Package: exact(revision), Type: builtIn.TypeOf(exact(revision), p.definition), Data: withoutExtensions(forPeer.Out), Decode: probe.Options{RejectUnknown: true},
		})
	}
	for i, reply := range builtIn.Do(t, rereads...) {
		// The exact package would add any default that the merged one forgot.
		data := rereads[i].Data
		if !assert.Nil(t, cmp.Or(reply.Decode, reply.Encode), "%s: %s", p.goType, data) || !assert.JSONEq(t, string(data), string(reply.Out)) {
			break
		}
	}
	return len(rereads), tried
}

// withoutExtensions removes from a handshake the one member that policy.json has
// written for the revisions that do not declare it.
func withoutExtensions(message []byte) []byte {
	var strip func(holder wire.Raw) wire.Raw
	strip = func(holder wire.Raw) wire.Raw {
		if capabilities := holder.Get("capabilities"); !capabilities.IsZero() && !holder.Get("protocolVersion").IsZero() {
			return holder.With("capabilities", capabilities.Without("extensions"))
		}
		if params := holder.Get("params"); !params.IsZero() {
			return holder.With("params", strip(params))
		}
		return holder
	}
	return strip(wire.MustRaw(string(message))).Bytes()
}

func TestMergedPackageAgreesWithEachRevision(t *testing.T) {
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			schema := schemaOf(t, revision)
			var tally difftest.Tally
			for _, p := range positions(t, revision) {
				if p.definition != "" {
					tally.Add(schema.Check(t, builtIn, difftest.Subject{
						Package: merged, Type: p.goType, Pointer: schema.Definitions()[p.definition], Revision: revision, Effort: 2,
					}))
				}
			}
			requireBalance(t, tally)
		})
	}
}

// The merged envelopes hold params and results as raw JSON, for the method table
// to decode. So they take every valid message, but do not find every fault.
func TestValidEnvelopesPassThroughTheMergedPackage(t *testing.T) {
	t.Parallel()
	for _, revision := range revisions {
		schema, opts := schemaOf(t, revision), probe.Options{Revision: revision}
		pointer := schema.Definitions()["JSONRPCMessage"]
		var requests []probe.Request
		for _, data := range schema.Instances(pointer, revision, 10*difftest.Rounds()) {
			requests = append(requests, probe.Request{Package: exact(revision), Type: "JSONRPCMessage", Data: data})
		}
		kinds := map[string]bool{}
		for i, reply := range builtIn.Do(t, requests...) {
			if reply.Decode == nil {
				data := requests[i].Data
				again := builtIn.Do(t, probe.Request{Package: merged, Type: "JSONRPCMessage", Data: data, Decode: opts, Encode: opts})[0]
				require.Nil(t, cmp.Or(again.Decode, again.Encode), "%s: %s", revision, data)
				assert.Empty(t, schema.Changed(difftest.Parse(t, data), difftest.Parse(t, again.Out), map[difftest.Difference]int{}), "%s: %s", revision, data)
				kinds[again.GoType] = true
			}
		}
		assert.GreaterOrEqual(t, len(kinds), 4, revision)
	}
}
