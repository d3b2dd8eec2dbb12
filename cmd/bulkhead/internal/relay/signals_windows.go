package relay

import "os"

// forwarded names the signals that are meant for the command.
func forwarded() map[os.Signal]string { return map[os.Signal]string{os.Interrupt: "SIGINT"} }
