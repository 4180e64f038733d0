package benchdata

import (
	_ "embed"
	"fmt"
)

//go:generate go run ../../cmd/mcpgen tools tools.json --out tools

// Catalogue lists the tools of package tools.
//
//go:embed tools.json
var Catalogue []byte

// Arguments returns the arguments of one call of each tool in [Catalogue], by the tool's name.
func Arguments() map[string]string {
	s := newSource()
	edits := join(10, ",", func(i int) string { return fmt.Sprintf(`{"line":%d,"text":%q}`, 1+7*i, s.words(3, 10)) })
	return map[string]string{
		"search": `{"query":"quarterly report","limit":25,"paths":["docs","notes"]}`,
		"open_issue": fmt.Sprintf(`{"project":"acme/site","title":%q,"body":%q,"priority":"high","labels":["bug","search"],"draft":false,"hours":1.5}`,
			s.words(6, 6), s.words(30, 30)),
		"edit":  `{"path":"docs/index.md","edits":[` + edits + `]}`,
		"write": fmt.Sprintf(`{"path":"src/main.go","content":%q}`, s.code(4<<10)),
	}
}
