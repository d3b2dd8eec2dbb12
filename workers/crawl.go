package workers

import (
	"bulkhead/workers/internal/crawl"
	"bulkhead/workers/sdk"
)

func crawlWorker(name string) sdk.Worker {
	if name != "crawl" {
		return sdk.Worker{}
	}
	return crawl.Worker()
}
