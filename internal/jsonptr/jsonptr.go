// Package jsonptr spells JSON pointers, as RFC 6901 defines them.
package jsonptr

import (
	"strconv"
	"strings"
)

var (
	escapes   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapes = strings.NewReplacer("~0", "~", "~1", "/")
)

// Escape returns the token that stands for a member's name in a pointer.
func Escape(name string) string { return escapes.Replace(name) }

// Unescape returns the name that a pointer's token stands for.
func Unescape(token string) string { return unescapes.Replace(token) }

// Append returns the pointer to the named member of the object at pointer.
func Append(pointer, name string) string { return pointer + "/" + Escape(name) }

// AppendIndex returns the pointer to item i of the array at pointer.
func AppendIndex(pointer string, i int) string { return pointer + "/" + strconv.Itoa(i) }
