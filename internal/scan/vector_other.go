//go:build !amd64 || purego

package scan

// With vectors false the compiler drops every call of the functions below.
const vectors = false

func plainEndAVX2(string, int) int                  { panic("no vectors") }
func stringEndAVX2(string, int) int                 { panic("no vectors") }
func containerEndAVX2(string, int, int) (int, bool) { panic("no vectors") }
func unescapeAVX2([]byte, string) (int, int)        { panic("no vectors") }
func escapeAVX2([]byte, string) (int, int)          { panic("no vectors") }
func copyPlainAVX2([]byte, string) int              { panic("no vectors") }
func validUTF8AVX2(string) bool                     { panic("no vectors") }
func base64DigitsAVX2(string) int                   { panic("no vectors") }
