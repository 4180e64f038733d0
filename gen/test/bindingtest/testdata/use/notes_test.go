package use

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/notes"
)

func TestAnExtensionSpeaksInCoreTypes(t *testing.T) {
	s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"})
	mcpserver.Handle(s, notes.MethodPinNote, func(_ context.Context, _ *mcpserver.Call, p *notes.PinParams) (*notes.PinNoteResult, error) {
		return &notes.PinNoteResult{Status: mcp.TaskStatusWorking, App: &mcp.Implementation{Name: p.Note.(*mcp.TextContent).Text, Version: string(p.GetRole())}}, nil
	})
	mcptest.Each(t, s, func(t *testing.T, c *mcpclient.Client) {
		got, err := mcpclient.Call(t.Context(), c, notes.MethodPinNote, &notes.PinParams{Role: new(mcp.RoleUser), Note: &mcp.TextContent{Text: "hi"}})
		require.NoError(t, err)
		assert.Equal(t, mcp.TaskStatusWorking, got.Status)
		assert.Equal(t, &mcp.Implementation{Name: "hi", Version: "user"}, got.App)
	})
}

func TestAnExtensionKeepsItsOwnRules(t *testing.T) {
	assert.ErrorContains(t, notes.PinParams{Note: &mcp.ImageContent{}}.Validate(), "/note: expected a variant of")
	assert.ErrorContains(t, notes.PinNoteResult{Status: mcp.TaskStatusFailed, Short: &notes.PinNoteResultShort{Name: "long"}}.Validate(), "/short/name")
	assert.ErrorContains(t, wire.Unmarshal([]byte(`{"note":{"type":"text","text":1}}`), new(notes.PinParams)), "/note/text")
}

func TestAUnionHasTheGettersOfAllItsVariants(t *testing.T) {
	var block mcp.ContentBlock = &mcp.ImageContent{Annotations: &mcp.Annotations{Priority: new(0.5)}}
	assert.Equal(t, "image", block.GetType())
	assert.Equal(t, 0.5, block.GetAnnotations().GetPriority())
	block, err := mcp.ContentBlockCodec.Unmarshal([]byte(`{"type":"video","annotations":{"priority":1}}`), wire.Lenient())
	require.NoError(t, err)
	assert.Equal(t, "video", block.GetType())
	assert.Equal(t, 1.0, block.GetAnnotations().GetPriority())
}
