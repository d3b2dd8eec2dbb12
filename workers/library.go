package workers

import "bulkhead/workers/sdk"

func libraryWorker(string) sdk.Worker { return sdk.Worker{} }
