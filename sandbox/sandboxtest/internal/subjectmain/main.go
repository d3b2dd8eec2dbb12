// Command subjectmain is the worker program of the sandbox's own tests.
package main

import (
	"log"

	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/sandboxtest/subject"
)

func main() {
	confine.Enter()
	if err := subject.Serve(); err != nil {
		log.Fatal(err)
	}
}
