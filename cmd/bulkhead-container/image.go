package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"bulkhead/images"
	"bulkhead/images/order"
	"bulkhead/workers/sdk/wire"
)

// obey carries out the order of `bulkhead image`.
func obey() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var o order.Order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return err
	} else if o.Build != wire.Build() {
		return fmt.Errorf("bulkhead is version %s, but bulkhead-container is %s\nInstall all the programs together.", o.Build, wire.Build())
	}
	return images.Obey(ctx, o, engineOf(o.Sandbox), os.Stdout)
}
