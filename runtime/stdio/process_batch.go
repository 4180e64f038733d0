package stdio

import (
	"fmt"
	"path"
	"strings"
)

// isBatchFile reports whether Windows would run a file with cmd.exe. It ignores
// dots and spaces at the end of a name.
func isBatchFile(name string) bool {
	extension := strings.ToLower(path.Ext(strings.TrimRight(name, ". ")))
	return extension == ".cmd" || extension == ".bat"
}

// batchCommandLine returns the command line on which cmd.exe runs a batch file
// and takes each argument as text.
//
// Inside quotes, only " % and ! are special to cmd.exe. A doubled quote keeps it
// inside them. No escape for % works there, so each is followed by an empty piece
// of the variable cd, which ends any name before it has begun. That needs command
// extensions (/e:on), and /v:off makes ! plain. /d skips the user's AutoRun commands.
func batchCommandLine(file string, args []string) (string, error) {
	var quoted []string
	for i, arg := range append([]string{file}, args...) {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("argument %d has a line break or a NUL, which a batch file cannot be given", i)
		}
		pieces := strings.Split(strings.ReplaceAll(arg, "%", "%%cd:~,%"), `"`)
		for j, piece := range pieces {
			// The program that the file starts halves the backslashes before a quote.
			pieces[j] += piece[len(strings.TrimRight(piece, `\`)):]
		}
		quoted = append(quoted, `"`+strings.Join(pieces, `""`)+`"`)
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(quoted, " ") + `"`, nil
}
