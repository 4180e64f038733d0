package emit

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// RecordFile is the file from which a later run learns the names to keep.
const RecordFile = "names.go"

// ToolFiles returns the source of a package of tools.
func ToolFiles(c *catalogue.Catalogue, opts Options) ([]File, error) {
	// These two take the most memory while they are made, so they come before the rest.
	undocumented := Options{Package: opts.Package, Source: opts.Source}
	descriptors := newFile("tools.go", c.Model, undocumented)
	for _, t := range c.Tools {
		descriptors.add(descriptor(c.Model, t))
	}
	tools, err := descriptors.finish()
	if err != nil {
		return nil, err
	}
	record := newFile(RecordFile, c.Model, undocumented)
	record.add(Comment("What each name stands for. The next run reads this list, so that a name stays with its owner when something else comes to want it."))
	record.addText("// "+strings.Join(c.Names.Record.Lines(), "\n// "), nil)
	names, err := record.finish()
	if err != nil {
		return nil, err
	}
	files, err := Files(c.Model, opts)
	return append(files, tools, names), err
}

func descriptor(pkg *model.Package, t *catalogue.Tool) jen.Code {
	constructor, args := "FromCodec", []jen.Code{Text(t.Definition)}
	doc := fmt.Sprintf("%s is the tool %q.", t.Variable, t.Name)
	if t.Arguments == nil {
		args = append(args, jen.Qual(toolPath, "ObjectCodec"))
		doc += " Its arguments are raw JSON."
	} else {
		args = append(args, CodecOf(pkg, t.Arguments))
		doc += " It takes [" + t.ArgumentsName() + "]."
	}
	if t.Result != nil {
		constructor, args = "FromCodecs", append(args, CodecOf(pkg, t.Result))
		doc += " It returns [" + t.ResultName() + "]."
	}
	if t.Validated {
		args = append(args, jen.Qual(toolschemaPath, "Enforce").Call())
	}
	return Comment(doc+"\n\n"+t.Description).Var().Id(t.Variable).Op("=").Qual(toolPath, constructor).
		Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, args...)
}
