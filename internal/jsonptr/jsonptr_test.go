package jsonptr

import "testing"

func TestTokens(t *testing.T) {
	for name, token := range map[string]string{"": "", "a/b": "a~1b", "~1": "~01", "%20": "%20"} {
		if got := AppendIndex(Append("/x", name), 2); got != "/x/"+token+"/2" {
			t.Errorf("%q gave the pointer %q", name, got)
		}
		if got := Unescape(token); got != name {
			t.Errorf("%q gave the name %q", token, got)
		}
	}
}
