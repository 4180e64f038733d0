package tool

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

// go vet refuses these tags on a real struct, so the test makes its own.
func TestARuleThatReflectWouldMissIsRefused(t *testing.T) {
	inferred := func(tag reflect.StructTag) error {
		root := reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeFor[string](), Tag: tag}})
		_, err := (&inference{input: true, root: root, named: map[reflect.Type]*namedType{}}).rootForm()
		return err
	}
	for tag, cause := range map[reflect.StructTag]string{
		`pattern:"^\d+$"`:              "every backslash doubled",
		`minLength:1`:                  "minLength cannot be read",
		`minLength:"1", maxLength:"2"`: "maxLength cannot be read",
		`json:f enum: "a"`:             "enum cannot be read",
		`minlength:"1"`:                "must be spelled minLength",
	} {
		assert.ErrorContains(t, inferred(tag), ".F: the tag ", tag)
		assert.ErrorContains(t, inferred(tag), cause, tag)
	}
	assert.NoError(t, inferred(`pattern:"^\\d+$" doc:"Default: \"minimum:1\"" env-default:"x" other`))
}
