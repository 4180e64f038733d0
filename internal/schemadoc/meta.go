package schemadoc

import (
	"fmt"
	"strings"
)

// metaSchema writes a schema that accepts the schemas of a dialect. It stands in
// for the published meta-schema when a reference leads there, and has the same
// names for the definitions to which other schemas refer.
func metaSchema(d Dialect) string {
	self, head := `{"$ref":"#"}`, `"type":["object","boolean"]`
	id, exclusive, orBoolean := "$id", `{"type":"number"}`, self
	switch d {
	case Draft4:
		head = `"type":"object","dependencies":{"exclusiveMinimum":["minimum"],"exclusiveMaximum":["maximum"]}`
		id, exclusive, orBoolean = "id", `{"type":"boolean"}`, `{"anyOf":[{"type":"boolean"},`+self+`]}`
	case Draft2019:
		self, head = `{"$recursiveRef":"#"}`, head+`,"$recursiveAnchor":true`
		orBoolean = self
	case Draft2020:
		self, head = `{"$dynamicRef":"#meta"}`, head+`,"$dynamicAnchor":"meta"`
		orBoolean = self
	}
	const (
		count   = `{"$ref":"#/definitions/nonNegativeInteger"}`
		names   = `{"$ref":"#/definitions/stringArray"}`
		schemas = `{"$ref":"#/definitions/schemaArray"}`
		kind    = `{"$ref":"#/definitions/simpleTypes"}`
	)
	var properties []string
	declare := func(keywords, schema string) {
		for keyword := range strings.FieldsSeq(keywords) {
			if d.Knows(keyword) {
				properties = append(properties, fmt.Sprintf("%q:%s", keyword, schema))
			}
		}
	}
	mapOf := func(schema string) string { return `{"type":"object","additionalProperties":` + schema + `}` }
	declare(id+" $schema $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef title description pattern format", `{"type":"string"}`)
	declare("default const", `{}`)
	declare("uniqueItems $recursiveAnchor", `{"type":"boolean"}`)
	declare("minimum maximum", `{"type":"number"}`)
	declare("exclusiveMinimum exclusiveMaximum", exclusive)
	declare("minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains", count)
	declare("required", names)
	declare("enum", `{"type":"array"}`)
	declare("type", `{"anyOf":[`+kind+`,{"type":"array","minItems":1,"uniqueItems":true,"items":`+kind+`}]}`)
	declare("not if then else contains propertyNames unevaluatedItems unevaluatedProperties", self)
	declare("additionalProperties", orBoolean)
	declare("allOf anyOf oneOf prefixItems", schemas)
	declare("definitions properties patternProperties dependentSchemas", mapOf(self))
	declare("dependentRequired", mapOf(names))
	declare("dependencies", mapOf(`{"anyOf":[`+self+`,`+names+`]}`))
	if d == Draft4 {
		declare("multipleOf", `{"type":"number","minimum":0,"exclusiveMinimum":true}`)
	} else {
		declare("multipleOf", `{"type":"number","exclusiveMinimum":0}`)
		declare("examples", `{"type":"array"}`)
	}
	if d >= Draft7 {
		declare("$comment contentEncoding contentMediaType", `{"type":"string"}`)
		declare("readOnly writeOnly", `{"type":"boolean"}`)
	}
	if d >= Draft2019 {
		declare("$defs", mapOf(self))
		declare("$vocabulary", mapOf(`{"type":"boolean"}`))
		declare("deprecated", `{"type":"boolean"}`)
		declare("contentSchema", self)
	}
	if d == Draft2020 {
		declare("items", self)
	} else {
		declare("items", `{"anyOf":[`+self+`,`+schemas+`]}`)
		declare("additionalItems", orBoolean)
	}
	return fmt.Sprintf(`{"$schema":%q,%s,"properties":{%s},"definitions":{
		"nonNegativeInteger":{"type":"integer","minimum":0},
		"nonNegativeIntegerDefault0":%[4]s,"positiveInteger":%[4]s,"positiveIntegerDefault0":%[4]s,
		"stringArray":{"type":"array","uniqueItems":true,"items":{"type":"string"}},
		"schemaArray":{"type":"array","minItems":1,"items":%s},
		"simpleTypes":{"enum":["array","boolean","integer","null","number","object","string"]}}}`,
		d.URI(), head, strings.Join(properties, ","), count, self)
}
