// Command echo takes the worker's place: it prints how it was started, and then copies its input.
package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

var version = "dev"

func main() {
	if os.Args[1] == "--version" {
		fmt.Println("bulkhead-worker", version)
		return
	}
	fmt.Printf("%q\n", strings.Join(os.Args, "\x00"))
	fmt.Printf("%q\n", strings.Join(os.Environ(), "\x00"))
	if _, err := io.Copy(os.Stdout, os.Stdin); err != nil {
		os.Exit(1)
	}
}
