package workers

import "bulkhead/workers/sdk"

func crawlWorker(string) sdk.Worker { return sdk.Worker{} }
