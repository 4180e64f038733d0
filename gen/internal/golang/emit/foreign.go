package emit

import (
	"path"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// This file reads and writes the types that the package does not declare: those
// of another generated package, and the user's own.

// isImported reports whether another generated package declares t, and its codec.
func isImported(t *model.Type) bool {
	return t.Import != "" && t.Kind != model.Custom && t.Kind != model.ID
}

// beside spells a name that is declared in the same package as t.
func beside(t *model.Type, name string) *jen.Statement {
	if t.Import == "" {
		return jen.Id(name)
	}
	return jen.Qual(t.Import, name)
}

// decodeExported reads a value through what its package exports.
func decodeExported(t *model.Type, dst expr) []jen.Code {
	if t.Kind == model.Union {
		return borrow("d", t, dst().Op("=").Add(beside(t, t.Codec)).Dot("Decode").Call(jen.Id("d")))
	}
	return borrow("d", t, dst().Dot("DecodeWire").Call(jen.Id("d")))
}

// encodeExported writes a value through what its package exports.
func encodeExported(t *model.Type, src expr) []jen.Code {
	if t.Kind == model.Union {
		return borrow("e", t, beside(t, t.Codec).Dot("Encode").Call(jen.Id("e"), src()))
	}
	return borrow("e", t, src().Dot("EncodeWire").Call(jen.Id("e")))
}

// borrow lets a statement work for a peer whose revision lacks t.
func borrow(coder string, t *model.Type, statement jen.Code) []jen.Code {
	if len(t.Only) > 0 {
		statement = call(coder, "Borrow", append([]jen.Code{jen.Func().Params().Add(oneLine(statement))}, texts(t.Only)...)...)
	}
	return []jen.Code{statement}
}

// decodeCustom checks a value as the schema's type, and then has encoding/json read it into dst.
func (e *emitter) decodeCustom(t *model.Type, dst expr, depth int) []jen.Code {
	from := local("from", depth)
	return append(append([]jen.Code{jen.Id(from).Op(":=").Add(call("d", "Mark"))}, e.discard(t.Elem, "underlying", depth+1)...),
		call("d", "Convert", jen.Id(from), jen.Qual("encoding/json", "Unmarshal"), jen.Op("&").Add(dst()), customName(t)))
}

func (e *emitter) encodeCustom(t *model.Type, src expr, depth int) []jen.Code {
	write := call("e", "Convert", jen.Qual("encoding/json", "Marshal"), jen.Op("&").Add(src()), customName(t))
	return recheck([]jen.Code{write}, e.discard(t.Elem, "underlying", depth+1)...)
}

func customName(t *model.Type) jen.Code {
	return Text(strings.TrimLeft(path.Base(t.Import)+"."+t.GoName, "."))
}

func hasCustomDefault(f *model.Field) bool {
	t := f.Type
	if t.Kind == model.Nullable {
		t = t.Elem
	}
	return t.Kind == model.Custom && t.Accepts(f.Default)
}

func fromJSONFunc() jen.Code {
	unmarshal := jen.Qual("encoding/json", "Unmarshal").Call(jen.Index().Byte().Call(jen.Id("text")), jen.Op("&").Id("value"))
	return Comment("fromJSON reads a schema's default. It returns the zero T for one that a T cannot hold.").
		Func().Id("fromJSON").Types(jen.Id("T").Any()).Params(jen.Id("text").String()).Id("T").Block(
		jen.Var().List(jen.Id("value"), jen.Id("zero")).Id("T"),
		jen.If(unmarshal.Op("!=").Nil()).Block(jen.Return(jen.Id("zero"))),
		jen.Return(jen.Id("value")),
	)
}
