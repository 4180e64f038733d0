// Package apps is the server's side of MCP Apps, the extension in which a host shows
// a tool's results in a web page that the server supplies.
//
// The types of the metadata are in [github.com/mcpgen/mcpgen/generated/ext/apps].
package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	ui "github.com/mcpgen/mcpgen/generated/ext/apps"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	// ID is the extension's identifier.
	ID = "io.modelcontextprotocol/ui"
	// MIMEType is the media type of a view.
	MIMEType = "text/html;profile=mcp-app"
)

// metaKey is the member of _meta that belongs to the extension.
const metaKey = "ui"

// View is a page that a host shows in a sandbox.
type View struct {
	// URI starts with "ui://".
	URI string
	// Name is the resource's name. The default is the URI.
	Name        string
	Description string
	// HTML is the whole document.
	HTML string
	// Meta says what the page may do. By default it can reach no other origin.
	Meta ui.ResourceMeta
	// Tools are those whose results the page shows, and those that only it calls.
	Tools []Link
}

// Extension returns the views for [mcpserver.WithExtension]. Each becomes a resource,
// and its tools, which are added to the server as usual, are listed with a link to it.
//
// It is an error if a view has a bad URI, no HTML or invalid metadata, if two have
// the same URI, or if a tool is linked twice.
func Extension(views ...View) (mcpserver.Extension, error) {
	var pages []page
	tools := links{}
	for _, view := range views {
		p, err := newPage(view)
		if slices.ContainsFunc(pages, func(other page) bool { return other.resource.URI == view.URI }) {
			err = errors.New("another view has that URI")
		}
		for _, link := range view.Tools {
			err = cmp.Or(err, tools.add(link, view.URI))
		}
		if err != nil {
			return mcpserver.Extension{}, fmt.Errorf("apps: view %q: %w", view.URI, err)
		}
		pages = append(pages, p)
	}
	return mcpserver.Extension{
		ID: ID,
		Register: func(s *mcpserver.Server) {
			for _, p := range pages {
				s.AddResource(p.resource, p.read)
			}
		},
		Middleware: []mcpserver.Middleware{mcpserver.AmendResult(mcp.MethodListTools, tools.amendListing), tools.addText},
	}, nil
}

// Supported reports whether the client that made a call has declared that it shows views.
func Supported(call *mcpserver.Call) bool {
	if call.Revision() < mcp.Revision20250618 {
		return false // A tool has no _meta there, and so no link.
	}
	for mediaType := range call.ClientExtension(ID).Get("mimeTypes").Items() {
		if text, _ := mediaType.Text(); text == MIMEType {
			return true
		}
	}
	return false
}

// page is a view as a resource.
type page struct {
	resource mcp.Resource
	html     string
}

func newPage(view View) (page, error) {
	if rest, ok := strings.CutPrefix(view.URI, "ui://"); !ok || rest == "" {
		return page{}, errors.New(`the URI must be "ui://" and a name`)
	}
	// In a frame's srcdoc, a byte order mark would be text before the doctype.
	html := strings.TrimPrefix(view.HTML, "\ufeff")
	if html == "" || !utf8.ValidString(html) {
		return page{}, errors.New("the HTML must be a document in UTF-8")
	}
	meta, err := wire.ToRaw(&view.Meta)
	if err != nil {
		return page{}, fmt.Errorf("metadata: %w", err)
	}
	resource := mcp.Resource{URI: view.URI, Name: cmp.Or(view.Name, view.URI), MIMEType: new(MIMEType), Meta: new(mcp.MetaObject)}
	resource.Meta.Extra.Set(metaKey, meta)
	if view.Description != "" {
		resource.Description = &view.Description
	}
	return page{resource, html}, resource.Validate()
}

// read repeats the metadata, because a host takes the sandbox's rules from the contents.
func (p page) read(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
	contents := &mcp.TextResourceContents{Text: p.html, MIMEType: p.resource.MIMEType, Meta: p.resource.Meta}
	return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{contents}}, nil
}
