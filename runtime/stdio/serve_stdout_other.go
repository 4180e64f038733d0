//go:build !unix

package stdio

import "os"

// takeStdout points os.Stdout at standard error. Without descriptors to exchange,
// it cannot reach code that has kept the old value or writes to the handle itself.
func takeStdout() (out *os.File, giveBack func(), err error) {
	out, os.Stdout = os.Stdout, os.Stderr
	return out, func() { os.Stdout = out }, nil
}
