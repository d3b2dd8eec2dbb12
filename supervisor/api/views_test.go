package api

import (
	"encoding/json"
	"reflect"
	"testing"

	"bulkhead/supervisor/internal/api"
)

// differences lists the fields of the supervisor's view that the console's lacks, or has in another form.
func differences(own, consoles reflect.Type) (all []string) {
	for field := range own.Fields() {
		other, found := consoles.FieldByName(field.Name)
		switch {
		case !found || other.Tag != field.Tag:
			all = append(all, field.Name)
		case other.Type == field.Type, field.Type == reflect.TypeFor[json.RawMessage](), field.Type == reflect.TypeFor[*json.RawMessage]():
		case field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct:
			all = append(all, differences(field.Type.Elem(), other.Type.Elem())...)
		default:
			all = append(all, field.Name)
		}
	}
	return all
}

func TestBothViewsOfTheProtocolAgree(t *testing.T) {
	own, consoles := reflect.TypeFor[api.Request](), reflect.TypeFor[Request]()
	if fields := differences(own, consoles); fields != nil || own.NumField()+1 != consoles.NumField() { // the client serves Files
		t.Errorf("requests differ in %v, or in their number of fields", fields)
	}
	if fields := differences(reflect.TypeFor[api.Event](), reflect.TypeFor[Event]()); fields != nil {
		t.Errorf("events differ in %v", fields)
	}
	if differences(own, reflect.TypeFor[Event]()) == nil {
		t.Error("a request passes for an event")
	}
}
