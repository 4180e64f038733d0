package load

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLatin1IsRefused(t *testing.T) {
	_, err := Parse([]byte("{\n\"enum\": [\"caf\xe9\"]}"))
	assert.EqualError(t, err, "line 2: the text is not UTF-8; save the file as UTF-8")
}
