package wireimpl

import "errors"

// Rule is a part of a schema that no Go type expresses. It is checked on the
// JSON text of a value, after the value has been read.
type Rule struct {
	// Schema is from package checker, which only code that has a Rule imports.
	Schema interface{ Check(text string) error }
	// Whole says that Schema is all of the value's schema, so that the rules of
	// what is inside the value need not read its text again.
	Whole bool
}

// schemaError is the error of a [Rule]'s schema.
type schemaError interface {
	error
	Fault() (pointer, expected, found string, limit bool)
}

// RuleMark is the state before a value that has a [Rule].
type RuleMark struct {
	rule        *Rule // nil if it need not be checked
	pos         int
	insideWhole bool
}

// BeginCheck comes before a value to which a rule applies in some revisions.
func (d *Decoder) BeginCheck(rule *Rule, in Set) RuleMark {
	if d.insideWhole || !d.Within(in) {
		return RuleMark{insideWhole: d.insideWhole}
	}
	d.insideWhole = rule.Whole
	return RuleMark{rule: rule, pos: d.Mark()}
}

// EndCheck checks the value that was read since mark, unless an enclosing rule will.
func (d *Decoder) EndCheck(mark RuleMark) {
	if d.insideWhole = mark.insideWhole; mark.rule == nil {
		return
	}
	text := d.Since(mark.pos)
	if d.err != nil {
		return
	}
	err, failed := errors.AsType[schemaError](mark.rule.Schema.Check(text))
	if !failed || !d.Broken() {
		return
	}
	failure := new(Failure)
	var limit bool
	if failure.member, failure.Expected, failure.Found, limit = err.Fault(); limit {
		failure.Class = ClassLimit
	}
	d.failWith(failure)
}
