package mcpclient

import (
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var metaCodec = wire.CodecFor[mcp.RequestMetaObject]()

func checkMethod(m wire.MethodInfo, rev mcp.Revision) error {
	if use, ok := m.In(rev); len(m.Uses) > 0 && (!ok || use.Direction&wire.ClientToServer == 0) {
		return &wire.RevisionError{Kind: wire.RefusedMethod, What: "method " + m.Name, Revision: rev}
	}
	return nil
}

// hasMeta is generated params, which a stateless revision's encoders refuse without
// their _meta. Other params get it after encoding.
type hasMeta[P any] interface {
	GetMeta() *mcp.RequestMetaObject
	WithMeta(*mcp.RequestMetaObject) P
}

// typedParams returns the function that encodes params for an attempt.
func typedParams[P any](m wire.MethodInfo, codec wire.Codec[P], params P) func(*attempt) (wire.Raw, error) {
	return func(a *attempt) (wire.Raw, error) {
		if err := checkMethod(m, a.dialect.revision); err != nil {
			return wire.Raw{}, err
		}
		if p, ok := any(params).(hasMeta[P]); ok {
			if meta := a.fillMeta(p.GetMeta()); meta != nil {
				return encode(a.dialect, codec, p.WithMeta(meta))
			}
			return encode(a.dialect, codec, params)
		}
		raw, err := encode(a.dialect, codec, params)
		if err != nil {
			return wire.Raw{}, err
		}
		return a.addMetaToRaw(raw)
	}
}

// fillMeta returns the caller's _meta with the members that are the client's to
// write. A gateway passes in those of its own client, so they are overwritten.
func (a *attempt) fillMeta(given *mcp.RequestMetaObject) *mcp.RequestMetaObject {
	k, c, modern := a.call, a.call.client, stateless(a.dialect.revision)
	if given == nil && !modern && a.token.IsZero() {
		return nil
	}
	meta := &a.meta
	if given != nil {
		*meta = *given
	}
	if a.token.IsZero() {
		a.token = meta.ProgressToken
	}
	meta.ProgressToken = a.token
	if !modern {
		meta.ProtocolVersion, meta.ClientInfo, meta.ClientCapabilities, meta.LogLevel = nil, nil, nil, nil
		return meta
	}
	meta.ProtocolVersion, meta.ClientInfo, meta.ClientCapabilities = (*string)(&a.dialect.revision), &c.info, c.capabilities
	if len(k.cfg.answerers) > len(c.defaults.answerers) {
		meta.ClientCapabilities = k.cfg.capabilities(c.declared)
	}
	if meta.LogLevel == nil {
		meta.LogLevel = c.level.Load()
	}
	return meta
}

func (a *attempt) addMetaToRaw(params wire.Raw) (wire.Raw, error) {
	if !params.IsZero() && params.Kind() != wire.KindObject {
		return wire.Raw{}, fmt.Errorf("params must be an object, not %v", params.Kind())
	}
	var given *mcp.RequestMetaObject
	if raw := params.Get("_meta"); !raw.IsZero() && raw.Kind() != wire.KindNull {
		var err error
		if given, err = metaCodec.FromRaw(raw, wire.Lenient()); err != nil {
			return wire.Raw{}, fmt.Errorf("in _meta: %w", err)
		}
	}
	meta := a.fillMeta(given)
	if meta == nil {
		return params, nil
	}
	raw, err := encode(a.dialect, metaCodec, meta)
	if err != nil {
		return wire.Raw{}, fmt.Errorf("in _meta: %w", err)
	}
	return params.With("_meta", raw), nil
}
