package mcphost

import (
	"regexp"
	"strings"
)

var (
	shellName = regexp.MustCompile(`(?i)(?:^|[/\\])((?:a|ba|c|da|fi|k|tc|z)?sh|cmd|powershell|pwsh)(?:\.exe)?$`)
	// scriptFlag matches the likes of -c, -lc, /c and -Command.
	scriptFlag = regexp.MustCompile(`(?i)^(-[a-z]*c[a-z]*|--command|/[ck])$`)
	plainWord  = regexp.MustCompile(`^[\pL\pN_./:@+=-]*$`)
)

// shellWatch follows a command line word by word, to find where a shell begins to
// read it as a script.
type shellWatch struct {
	shell    string
	inScript bool
}

func (w *shellWatch) see(word string) {
	switch match := shellName.FindStringSubmatch(word); {
	case w.inScript:
	case match != nil:
		w.shell = strings.ToLower(match[1])
		w.inScript = w.shell == "powershell" // it needs no flag
	case w.shell != "":
		w.inScript = scriptFlag.MatchString(word)
	}
}

// staysText reports whether the shell would find no syntax in value.
func (w *shellWatch) staysText(value string) bool {
	switch w.shell {
	case "cmd": // an argument with a space gets quotes
		value = strings.NewReplacer(`\`, "", " ", "").Replace(value)
	case "powershell", "pwsh":
		value = strings.ReplaceAll(value, `\`, "")
	}
	return plainWord.MatchString(value)
}
