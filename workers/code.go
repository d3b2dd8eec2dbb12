package workers

import "bulkhead/workers/sdk"

func codeWorker(string) sdk.Worker { return sdk.Worker{} }
