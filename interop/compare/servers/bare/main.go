// Bare reads each request, looks at none, and sends a canned reply.
package main

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

var (
	reply       = []byte(`{"jsonrpc":"2.0","id":1000000000,"result":{"content":[{"type":"text","text":"` + host.Text + `"}]}}` + "\n")
	contentType = []string{"application/json"}
)

func main() {
	host.Main(serveLines, func(bool) http.Handler { return http.HandlerFunc(serveHTTP) })
}

func serveHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header()["Content-Type"] = contentType
	_, _ = w.Write(reply)
}

func serveLines() error {
	in, out := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
	for {
		if _, err := in.ReadSlice('\n'); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		_, _ = out.Write(reply) // Flush reports a failure.
		if in.Buffered() > 0 {
			continue
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}
