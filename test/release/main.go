// Command release stores data in each of the runtime's formats, or opens it again.
// The check .ci/checks/release builds it twice, from the same source: against
// the last release to write, and against this checkout to read.
//
//	release write|read FOLDER REDIS_URL
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// A folder holds what the writer leaves for the reader.
type folder string

func (f folder) save(name, text string) {
	must(os.WriteFile(filepath.Join(string(f), name), []byte(text), 0o600))
}

func (f folder) load(name string) string {
	data, err := os.ReadFile(filepath.Join(string(f), name))
	must(err)
	return string(data)
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	if len(os.Args) != 4 || os.Args[1] != "write" && os.Args[1] != "read" {
		log.Fatal("usage: release write|read FOLDER REDIS_URL")
	}
	dir, redisURL := folder(os.Args[2]), os.Args[3]
	if os.Args[1] == "write" {
		writeState(dir)
		writeSession(dir, redisURL)
		writeLogin(dir)
		return
	}
	readState(dir)
	fmt.Println("ok: sealed request state")
	readSession(dir, redisURL)
	fmt.Println("ok: Redis records")
	readLogin(dir)
	fmt.Println("ok: a stored OAuth login")
}
