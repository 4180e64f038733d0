package tool

import (
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// formatForm makes f, the form of a string, refuse text that is not in a format.
// A format that has no test here is only published.
//
// In a schema a format is a hint, so the checker passes over it. In a tag it is
// the wish of the handler's author, who relies on it.
func formatForm(format string, f form) form {
	valid := formatTest(format)
	if valid == nil {
		return f
	}
	decode, encode, expected := f.decode, f.encode, "a string in the format "+format
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		if decode(d, v); !valid(v.String()) && d.Broken() {
			d.Fail(expected, phrase.Quote(v.String()))
		}
	}
	f.encode = func(e *wireimpl.Encoder, v reflect.Value) {
		if encode(e, v); !valid(v.String()) {
			e.Fail(expected, phrase.Quote(v.String()))
		}
	}
	return f
}

func formatTest(format string) func(string) bool {
	switch format {
	case "date-time":
		return func(s string) bool { return isTime(time.RFC3339, strings.ToUpper(s)) }
	case "date":
		return func(s string) bool { return isTime(time.DateOnly, s) }
	case "time":
		return func(s string) bool { return isTime("15:04:05Z07:00", strings.ToUpper(s)) || isTime(time.TimeOnly, s) }
	case "email":
		return isEmail
	case "hostname":
		return isHostname
	case "ipv4", "ipv6":
		return func(s string) bool {
			address, err := netip.ParseAddr(s)
			return err == nil && address.Zone() == "" && address.Is4() == (format == "ipv4")
		}
	case "uri", "uri-reference":
		return func(s string) bool {
			u, err := url.Parse(s)
			return err == nil && !strings.ContainsAny(s, " \"<>\\^`{|}") && (u.IsAbs() || format == "uri-reference")
		}
	case "uuid":
		return uuidPattern().MatchString
	}
	return nil
}

// isTime also wants a digit in the hour's first place, which time.Parse does not.
func isTime(layout, s string) bool {
	_, err := time.Parse(layout, s)
	return err == nil && strings.IndexByte(s, ':') == strings.IndexByte(layout, ':')
}

func isHostname(s string) bool { return len(s) <= 253 && hostnamePattern().MatchString(s) }

func isEmail(s string) bool {
	mailbox, host, _ := strings.Cut(s, "@")
	return isHostname(host) && mailboxPattern().MatchString(mailbox)
}

var (
	uuidPattern     = lazyPattern(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	hostnamePattern = lazyPattern(`^([[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?(\.|$))+$`)
	mailboxPattern  = lazyPattern(`^[^\x00-\x20\x7f"(),.:;<>@\[\\\]]+(\.[^\x00-\x20\x7f"(),.:;<>@\[\\\]]+)*$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
