package capture

import (
	"bytes"
	"regexp"
)

// A transcript is the state of the output of curl -v, in which the remarks on
// standard error may fall in the middle of the body on standard output.
type transcript struct {
	begun bool
	// body is the part of a line that came before a remark, and line is where it began.
	body []byte
	line int
}

var (
	curlBegins = regexp.MustCompile(`^(\* +(Trying|Host|Connected to|Uses proxy) |> [A-Z]+ \S+ HTTP/|< HTTP/|Note: Unnecessary use|  % Total )`)
	curlLine   = regexp.MustCompile(`^([*<>]( |$)|[{}] \[\d+ bytes data\]$|Note: |curl: \(| +% Total | +Dload )`)
	// curlMeter matches the progress meter, which writes no line feed after itself.
	curlMeter = regexp.MustCompile(`^ *\d+( +[\d.]+[kMGT]?){7}( +[\d-]+:[\d-]+:[\d-]+){3} +[\d.]+[kMGT]?`)
	// curlRemark matches what curl says while it receives a body, at the end of a line.
	curlRemark = regexp.MustCompile(`([{}] \[\d+ bytes data\]|\* (Connection #\d+ to host \S+ left intact|[Cc]losing connection.{0,8}|shutting down connection.{0,8}))$`)
)

// withoutCurl takes curl's own words out of a line, and reports whether any of it is left to read.
func (r *reader) withoutCurl(line []byte) ([]byte, bool) {
	c := &r.curl
	if !c.begun && (len(line) == 0 || line[0] == '{' || line[0] == 'd' || r.item.Line != 0 || !curlBegins.Match(line)) {
		return line, true
	}
	c.begun = true
	if meter := curlMeter.Find(line); meter != nil {
		if line = line[len(meter):]; len(line) == 0 {
			return nil, false
		}
	}
	if curlLine.Match(line) && !bytes.Contains(line, marker) {
		if r.readVersion(line); line[0] == '>' {
			r.endBody()
		}
		return nil, false
	}
	const longestRemark = 300
	tail := max(0, len(line)-longestRemark)
	if at := curlRemark.FindIndex(line[tail:]); at != nil && len(c.body) < r.room() {
		if len(c.body) == 0 {
			c.line = r.line
		}
		c.body = append(c.body, line[:tail+at[0]]...)
		return nil, false
	}
	if len(c.body) > 0 {
		line, r.line, c.body = append(c.body, line...), c.line, nil
	}
	return line, true
}

// endBody reads a body that had no line feed at its end.
func (r *reader) endBody() {
	if c := &r.curl; len(c.body) > 0 {
		r.line = c.line
		r.read(c.body, false)
		c.body = nil
	}
}
