package relayed

import "encoding/json"

// Pack encodes one of this package's values for a field that the supervisor does not read.
// Nil gives nothing, so that the field is left out.
func Pack[T any](value T) json.RawMessage {
	raw, _ := json.Marshal(value) // it is plain data
	if string(raw) == "null" {
		return nil
	}
	return raw
}

// Unpack decodes such a field. One that was left out gives the zero value.
func Unpack[T any](raw json.RawMessage) (value T, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}
