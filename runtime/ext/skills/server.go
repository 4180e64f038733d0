package skills

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	ext "github.com/mcpgen/mcpgen/generated/ext/skills"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// pageFiles is how many files fill a page. An entry is never split, so a page of
// skills may describe up to twice as many.
const pageFiles = MaxFiles

// Extension reads the skills in fsys, for [mcpserver.WithExtension]. Each folder
// with a SKILL.md is one, at any depth, and team/review/SKILL.md becomes the resource
// skill://team/review/SKILL.md. Names that start with a dot are left out.
//
// The files are read once, into memory, and served byte for byte. It is an error if
// there is no skill, or if one breaks the Agent Skills format, is over a limit, or
// has a symbolic link.
//
// With [mcpserver.WithVisibility], a caller gets a skill's entry only if it may see
// all of the skill's files.
func Extension(fsys fs.FS) (mcpserver.Extension, error) {
	c, err := readCatalog(fsys)
	if err != nil {
		return mcpserver.Extension{}, fmt.Errorf("skills: %w", err)
	}
	e := mcpserver.Extension{ID: ID, Register: func(s *mcpserver.Server) {
		for _, f := range c.files {
			s.AddResource(f.resource, f.read)
		}
		offered := offering{c, s}
		mcpserver.Handle(s, ext.MethodListSkills, offered.list)
		mcpserver.Handle(s, ext.MethodGetSkill, offered.get)
		mcpserver.Handle(s, ext.MethodReadResourceDirectory, offered.readFolder)
	}}
	e.Settings.Extra.Set(directoryRead, wire.MustRaw("true"))
	return e, nil
}

func (f *file) read(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
	if f.isText {
		return mcpserver.ResourceText(*f.resource.MIMEType, string(f.data)), nil
	}
	blob := &mcp.BlobResourceContents{Blob: wire.Base64Of(f.data), MIMEType: f.resource.MIMEType}
	return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{blob}}, nil
}

// offering is a catalog on one server, which decides what each caller may see.
type offering struct {
	*catalog
	server *mcpserver.Server
}

func (o offering) list(ctx context.Context, _ *mcpserver.Call, params *ext.ListSkillsRequestParams) (*ext.ListSkillsResult, error) {
	entries, next, err := page(o.entries, params.Cursor, func(entry ext.Skill) string { return entry.URI }, func(entry ext.Skill) (int, bool) {
		return len(manifestOf(entry)), o.showsSkill(ctx, entry)
	})
	return &ext.ListSkillsResult{Skills: entries, NextCursor: next, TTLMs: new(int64(0)), CacheScope: new(ext.CacheScopePrivate)}, err
}

func (o offering) get(ctx context.Context, _ *mcpserver.Call, params *ext.GetSkillRequestParams) (*ext.GetSkillResult, error) {
	i, found := slices.BinarySearchFunc(o.entries, params.URI, func(entry ext.Skill, uri string) int { return cmp.Compare(entry.URI, uri) })
	if !found || !o.showsSkill(ctx, o.entries[i]) {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the server has no skill %.200q", params.URI)
	}
	return &ext.GetSkillResult{Skill: o.entries[i], TTLMs: new(int64(0)), CacheScope: new(ext.CacheScopePrivate)}, nil
}

func (o offering) readFolder(ctx context.Context, _ *mcpserver.Call, params *ext.ReadResourceDirectoryRequestParams) (*mcp.ListResourcesResult, error) {
	if o.folders[params.URI] == nil || !o.shows(ctx, params.URI) {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the server has no directory %.200q", params.URI)
	}
	children, next, err := page(o.folders[params.URI], params.Cursor, func(child mcp.Resource) string { return child.URI }, func(child mcp.Resource) (int, bool) {
		return 1, o.shows(ctx, child.URI)
	})
	return &mcp.ListResourcesResult{Resources: children, NextCursor: next}, err
}

// shows reports whether the caller may see a file, or any file beneath a folder.
func (o offering) shows(ctx context.Context, uri string) bool {
	if children := o.folders[uri]; children != nil {
		return slices.ContainsFunc(children, func(child mcp.Resource) bool { return o.shows(ctx, child.URI) })
	}
	return o.server.Shows(ctx, mcpserver.Offer{Kind: mcpserver.OfferResource, Name: uri})
}

// showsSkill asks about every file, because a manifest may leave out none.
func (o offering) showsSkill(ctx context.Context, entry ext.Skill) bool {
	return !slices.ContainsFunc(manifestOf(entry), func(f ext.SkillResource) bool { return !o.shows(ctx, f.URI) })
}

func manifestOf(entry ext.Skill) ext.Manifest {
	manifest, _ := entry.Resources.(ext.Manifest)
	return manifest
}

// page returns the items that follow a cursor, and the next cursor. A cursor holds
// the last URI of its page, so it is good on any replica.
func page[T any](sorted []T, cursor *string, uriOf func(T) string, weigh func(T) (files int, shown bool)) (items []T, next *string, err error) {
	if cursor != nil && *cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(*cursor)
		last := string(decoded)
		if err != nil || !strings.HasPrefix(last, "skill://") {
			return nil, nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: /cursor: %.64q is not a cursor of this listing", *cursor)
		}
		i, found := slices.BinarySearchFunc(sorted, last, func(item T, uri string) int { return cmp.Compare(uriOf(item), uri) })
		if found {
			i++
		}
		sorted = sorted[i:]
	}
	total := 0
	for _, item := range sorted {
		files, shown := weigh(item)
		if !shown {
			continue
		}
		if total >= pageFiles {
			return items, new(base64.RawURLEncoding.EncodeToString([]byte(uriOf(items[len(items)-1])))), nil
		}
		items, total = append(items, item), total+files
	}
	return items, nil, nil
}
