package workers

import "bulkhead/workers/sdk"

func treesWorker(string) sdk.Worker { return sdk.Worker{} }
