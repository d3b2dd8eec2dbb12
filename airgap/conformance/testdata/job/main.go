// Command job is the tests' program on the host.
//
//	job sh SCRIPT    is a worker that runs a script on its stream
//	job dial SOCKET  sends its input to a socket, and prints the first line back or the fault
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"

	"bulkhead/sandbox/confine"
)

func main() {
	confine.Enter()
	if os.Args[1] == "dial" {
		fmt.Print(dial(os.Args[2]))
		return
	}
	cmd := exec.Command("/bin/sh", "-ec", os.Args[2])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func dial(socket string) string {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err.Error()
	}
	_, _ = io.Copy(conn, os.Stdin) // the read tells
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return "hung up"
	}
	return line
}
