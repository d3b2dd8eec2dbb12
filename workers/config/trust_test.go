package config

import (
	"encoding/json"
	"testing"
)

func FuzzTrustRecord(f *testing.F) {
	f.Add([]byte(`{"version":1,"hash":"a","held":{"profile":"ask","max_cost":"2.5","deny":"[\"bash\"]"}}`))
	f.Add([]byte(`{"version":1,"held":{"max_turns":"NaN","sandbox":"1"}}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, held, err := decodeTrust(content)
		if err != nil {
			return
		}
		for name, setting := range held {
			if _, known := keys[name]; !known || !json.Valid(setting.Value) {
				t.Fatalf("%q holds %s = %q", content, name, setting.Value)
			}
		}
	})
}
