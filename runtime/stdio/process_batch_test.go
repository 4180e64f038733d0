package stdio

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichFilesAreBatchFiles(t *testing.T) {
	for name, want := range map[string]bool{
		`C:\node\npx.cmd`: true, `RUN.BAT`: true, `run.bat. .`: true,
		`C:\a.cmd\node.exe`: false, `C:\a.cmd\node`: false, `cmd`: false,
	} {
		require.Equal(t, want, isBatchFile(name), name)
	}
}

func TestArgumentsOfABatchFileStayText(t *testing.T) {
	for arg, want := range map[string]string{
		``:              `""`,
		`a b`:           `"a b"`,
		`a&b|c>d^e(f)!`: `"a&b|c>d^e(f)!"`,
		`"&echo x`:      `"""&echo x"`,
		`\"&echo x`:     `"\\""&echo x"`,
		`{"a":1}`:       `"{""a"":1}"`,
		`%PATH%`:        `"%%cd:~,%PATH%%cd:~,%"`,
		`C:\a\b\`:       `"C:\a\b\\"`,
	} {
		line, err := batchCommandLine(`C:\my tools\npx.cmd`, []string{"-y", arg})
		require.NoError(t, err)
		require.Equal(t, `cmd.exe /d /e:on /v:off /s /c ""C:\my tools\npx.cmd" "-y" `+want+`"`, line)
	}
	for _, arg := range []string{"a\nb", "a\rb", "a\x00b"} {
		_, err := batchCommandLine("npx.cmd", []string{"-y", arg})
		require.ErrorContains(t, err, "argument 2")
	}
}
