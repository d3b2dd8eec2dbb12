package main

import "bulkhead/sandbox/appcontainer"

func sweepIfAsked() { appcontainer.SweepIfAsked() }
